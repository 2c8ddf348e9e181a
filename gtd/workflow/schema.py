"""The JSON Schema of a config file, made from the shapes that the loader checks against."""

from typing import Any, assert_never

from gtd.workflow.shapes import CONFIG, PARAM, STATE, WORKFLOW, Items, Open, Record, Shape, Table, Text

Json = dict[str, Any]
_PARAM: Json = {"type": "string", "pattern": f"^{PARAM.pattern}$"}


def schema() -> Json:
    """Return the schema; what it cannot express, such as that a target exists, is left to the loader."""
    document = _schema(CONFIG, partial=False, params=False)
    document["properties"]["workflow"] = {
        "description": CONFIG.keys["workflow"][1],
        "if": {"required": ["extends"]},
        "then": _schema(WORKFLOW, partial=True, params=False),
        "else": _nullable(_schema(WORKFLOW, partial=False, params=False)),
    }
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": "gtd config", **_nullable(document)}


def _schema(shape: Shape, *, partial: bool, params: bool) -> Json:
    """Under `extends` a value is `partial`: it may leave out any key, or remove it with null."""
    match shape:
        case Text():
            plain = _text(shape)
        case Items():
            plain = {"type": "array", "items": _text(shape.item)}
        case Table():
            value = _schema(shape.value, partial=partial, params=params)
            plain = {"type": "object", "additionalProperties": _nullable(value) if value else value}
            if shape.key.pattern:
                plain["propertyNames"] = _text(shape.key)
        case Record():
            plain = _record(shape, partial=partial, params=params or shape is STATE)
        case Open():
            choices = [_schema(choice, partial=partial, params=params) for choice in shape.shapes]
            return {"anyOf": choices} if choices else {}
        case _:
            assert_never(shape)
    takes_any_text = isinstance(shape, Text) and not shape.pattern
    return {"anyOf": [plain, _PARAM]} if params and not takes_any_text else plain


def _text(shape: Text) -> Json:
    text: Json = {"type": list(shape.types)}
    if shape.pattern:
        text["pattern"] = f"^(?:{shape.pattern.pattern})$"
    if "integer" in shape.types:
        text["minimum"] = 0
    return text if shape.empty else {**text, "minLength": 1}


def _record(shape: Record, *, partial: bool, params: bool) -> Json:
    required = () if partial else shape.required
    properties = {}
    for key, (inner, description) in shape.keys.items():
        value = _schema(inner, partial=partial, params=params)
        properties[key] = {"description": description, **(value if key in required else _nullable(value))}
    record: Json = {"type": "object", "properties": properties, "additionalProperties": False}
    if required:
        record["required"] = list(required)
    return (
        {"anyOf": [_schema(shape.keys[shape.short][0], partial=partial, params=params), record]}
        if shape.short
        else record
    )


def _nullable(value: Json) -> Json:
    if "anyOf" in value:
        return {"anyOf": [*value["anyOf"], {"type": "null"}]}
    return {**value, "type": [*([value["type"]] if isinstance(value["type"], str) else value["type"]), "null"]}
