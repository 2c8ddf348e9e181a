import json

import jsonschema
import pytest
import yaml

from gtd.errors import ConfigError
from gtd.workflow.schema import schema
from gtd.workflow.show import show

VALIDATOR = jsonschema.Draft7Validator(json.loads(json.dumps(schema())))


def test_the_schema_is_a_schema_and_takes_the_bundled_workflow(project):
    jsonschema.validate(yaml.safe_load(show(project.path, project.env)), schema())


def with_state(**keys):
    states = {"s": {"actor": "human", "message": "x", **keys}}
    return {"workflow": {"entry": {"default": "m"}, "machines": {"m": {"entry": "s", "states": states}}}}


def extending(fix):
    return {"workflow": {"extends": "builtin", "machines": {"buildTail": {"states": {"fix": fix}}}}}


@pytest.mark.parametrize(
    ("config", "valid"),
    [
        ({"$schema": "x", "vars": {"a": 1, "b": True, "c": ""}, "loop": {"any": [{"thing": 1}]}}, True),
        ({"modes": {"qa": {"format": "x"}, "prose": {}}}, True),
        (with_state(on={"C": "s", "A x": {"to": "s", "action": "Go"}}, reviewBase=True), True),
        (with_state(retry={"max": 0, "otherwise": "s", "per": "machine"}, drains="queue"), True),
        (extending({"retry": {"max": 5}, "label": None}), True),
        ({"var": {}}, False),
        ({"vars": {"a": []}}, False),
        ({"loop": "x"}, False),
        ({"modes": {"qa": {"formatter": "x"}}}, False),
        ({"workflow": {"vars": {}}}, False),
        ({"workflow": {"extends": "other"}}, False),
        (with_state(model="x"), False),
        (with_state(actor="a b"), False),
        (with_state(entry="maybe"), False),
        (with_state(on={"C": {"action": "Go"}}), False),
        (with_state(retry={"max": -1, "otherwise": "s"}), False),
        (with_state(retry={"max": 1}), False),
        (extending({"retry": {"most": 5}}), False),
    ],
)
def test_schema_and_loader_agree(project, config, valid):
    assert VALIDATOR.is_valid(config) is valid
    if valid:
        project.load(json.dumps(config))
    else:
        with pytest.raises(ConfigError):
            project.load(json.dumps(config))
