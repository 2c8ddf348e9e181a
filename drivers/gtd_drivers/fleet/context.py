"""What all the jobs of a fleet share: the checkout, the options and the listeners."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from gtd_drivers import events
from gtd_drivers.jobs import shared_config
from gtd_drivers.jobs.checkout import Checkout
from gtd_drivers.jobs.hooks import with_own_hooks
from gtd_drivers.jobs.status import JobRecord
from gtd_drivers.loop.request import AgentOptions
from gtd_drivers.loop.settings import Settings


class FleetContext(NamedTuple):
    """The means and the options of a fleet. Each event that reaches `on_event` has its job."""

    checkout: Checkout
    options: AgentOptions
    on_event: Callable[[events.Event], object]
    on_status: Callable[[JobRecord], object]

    def settings(self) -> Settings:
        """Return the settings that hold in the person's own checkout."""
        return self.options.settings(self.checkout.engine().config(), self.checkout.env)

    def prepare(self) -> Settings:
        """Make the checkout's config hold in the worktrees, and return its settings."""
        config = self.checkout.engine().config()
        settings = self.options.settings(config, self.checkout.env)
        shared_config.share(self.checkout, config)
        return settings

    def require_agent(self) -> None:
        """Raise unless the agent that the jobs would get is there."""
        config, env = self.checkout.engine().config(), self.checkout.env
        self.options.choose_agent(self.options.settings(config, env), config, env)

    def emit(self, job: str, event: events.Event) -> None:
        self.on_event(event._replace(job=job))

    def notice(self, job: str, text: str) -> None:
        self.emit(job, events.Notice(text))


def open_checkout(path: Path, env: Mapping[str, str]) -> Checkout:
    """Return the checkout around `path`, ready for jobs to be driven and merged."""
    checkout = Checkout.find(path, env)
    checkout.engine()  # It refuses a git that is too old, before anything is written.
    return with_own_hooks(checkout)
