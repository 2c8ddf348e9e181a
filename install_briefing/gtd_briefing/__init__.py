"""The text of `gtd install`."""

from pathlib import Path


def briefing() -> str:
    """Return the briefing, with the minimal driver quoted in it."""
    here = Path(__file__).parent
    driver = (here / "driver.sh").read_text("utf-8")
    return (here / "briefing.md").read_text("utf-8").replace("<driver.sh>\n", driver)
