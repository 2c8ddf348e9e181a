"""Several agents as one: each turn goes to the agent of its tier."""

from collections.abc import Iterable, Mapping

from gtd_drivers.agents.protocol import Agent, Result, Task, name_of, notices


class Tiered:
    """Hands a task to the agent named for its `model`, and any other task to the agent for `base`."""

    def __init__(self, agents: Mapping[str, Agent]) -> None:
        self.agents = dict(agents)
        self.name = ", ".join(f"{tier}={name_of(agent)}" for tier, agent in agents.items())

    async def run(self, task: Task) -> Result:
        return await self.agents.get(task.model or "", self.agents["base"]).run(task)

    def notices(self, env: Mapping[str, str]) -> Iterable[str]:
        return dict.fromkeys(notice for agent in self.agents.values() for notice in notices(agent, env))
