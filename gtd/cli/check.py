"""`gtd check`, which needs neither a repository nor a config."""

from pathlib import Path

from gtd import steering
from gtd.cli.output import Output
from gtd.errors import UsageError
from gtd.text import printable, read_text


def check(mode: str, file: str, *, open_questions: bool = False) -> Output:
    if mode not in steering.FORMATS:
        raise UsageError(f'there is no built-in format "{mode}"', f"The formats are: {', '.join(steering.FORMATS)}")
    text = read_text(Path(file))
    if text is None and (open_questions or Path(file).exists()):
        raise UsageError(f"there is no file {file}")
    if text is None:
        found = []
    elif open_questions:
        from gtd.steering.qa import unanswered

        found = [(question.line, question.title) for question in unanswered(text)]
    else:
        found = list(steering.check(mode, text))
    errors = [f"{printable(file)}:{line}: {printable(message)}" for line, message in found]
    return Output("\n".join(errors), {"valid": not errors, "errors": errors}, code=1 if errors else 0)
