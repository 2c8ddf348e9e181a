"""Each real client with its own defaults, but for a scripted model, a dummy key and no traffic of its own."""

import json
import shlex
import shutil
import uuid
from pathlib import Path
from typing import ClassVar

import anyio
import pytest

import gtd
from gtd_drivers import agents
from gtd_drivers.system.environment import child_env
from tests.clients.model import Tool
from tests.drivers.agents.processes import alive, until
from tests.drivers.agents.stage import setting
from tests.support.repo import write_executable

INSTALLED = Path(__file__).parents[2] / ".tools/clients/node_modules/.bin"
KEY = "dummy-key"


class Client:
    """A client on the repository's PATH; `activities` and `log` are those of its last turn."""

    config = None

    def __init__(self, repo, model, url, isolation):
        program = INSTALLED / self.name
        assert program.exists(), "run scripts/install-clients first"
        self.repo, self.model, self.home = repo, model, Path(repo.env["HOME"])
        self.session = str(uuid.uuid5(uuid.NAMESPACE_URL, str(repo.path)))
        write_executable(self.home / "bin" / self.name, f'exec {shlex.join([*isolation, str(program)])} "$@"')
        (self.home / "bin/node").symlink_to(shutil.which("node"))
        # Beside HOME, because Codex will not set itself up inside the temporary directory.
        scratch = self.home.with_name("tmp")
        scratch.mkdir()
        repo.env |= {"TMPDIR": str(scratch), "SHELL": shutil.which("bash"), "DO_NOT_TRACK": "1", **self.configure(url)}

    def save(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def task(self, prompt="Go on.", resume=False, **terms):
        root, git_dir = self.repo.path, self.repo.path / ".git"
        self.activities, self.log = [], bytearray()
        return agents.Task(
            prompt,
            gtd.Session(self.session, resume),
            root,
            git_dir,
            child_env(self.repo.env, root, git_dir),
            **{"model": "base", "report": self.activities.append, "log": self.log.extend, **terms},
        )

    @property
    def agent(self):
        return agents.choose(self.name, setting({self.name: self.config}), self.repo.env)

    def turn(self, *steps, **terms):
        self.model.will(*steps)
        result = anyio.run(self.agent.run, self.task(**terms))
        print(self.log.decode(errors="replace"))
        return result

    def cancel_during_a_tool(self, prompt="Go on.", backend="asyncio"):
        """Cancel a turn while its shell command hangs, and return the name of that command's child."""
        # Its name finds it even inside a sandbox, where it has other process ids.
        name = f"sleeper-{self.session}"
        self.repo.write({"hang.sh": f"(exec -a {name} sleep 300) &\nwait\n"})
        self.model.will(self.shell("bash hang.sh"))

        async def interrupt():
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self.agent.run, self.task(prompt, test_command="bash hang.sh"))
                await until(lambda: alive(name))
                tasks.cancel_scope.cancel()

        anyio.run(interrupt, backend=backend)
        return name

    def shown(self, kind):
        return [activity for activity in self.activities if isinstance(activity, kind)]

    @property
    def written(self):
        """The files that the last turn's events show it writing."""
        done = {tool.id for tool in self.shown(agents.ToolEnded) if not tool.failed}
        return {path for tool in self.shown(agents.ToolStarted) if tool.id in done for path in tool.writes}

    def never_retry(self):
        """Spare a test the minutes for which the client would try a failing server again."""

    def forget(self):
        shutil.rmtree(self.home / self.transcripts)


class Claude(Client):
    name, transcripts = "claude", ".claude/projects"

    def configure(self, url):
        off = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY} | dict.fromkeys(off, "1")

    def never_retry(self):
        self.repo.env["CLAUDE_CODE_MAX_RETRIES"] = "0"

    def write(self, path, text):
        return Tool("Write", {"file_path": str(self.repo.path / path), "content": text})

    def shell(self, command):
        return Tool("Bash", {"command": command})


class Codex(Client):
    name, transcripts = "codex", ".codex/sessions"

    def configure(self, url):
        self.save(
            ".codex/config.toml",
            f"""
            model_provider = "mock"
            check_for_update_on_startup = false
            analytics.enabled = false
            [model_providers.mock]
            name = "mock"
            base_url = "{url}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
            """,
        )
        return {"MOCK_KEY": KEY}

    def edit_config(self, before="", after=""):
        self.save(".codex/config.toml", f"{before}\n{(self.home / '.codex/config.toml').read_text()}\n{after}")

    def never_retry(self):
        self.edit_config(after="request_max_retries = 0\nstream_max_retries = 0")

    def write(self, path, text):
        folder, file = shlex.quote(str(Path(path).parent)), shlex.quote(str(path))
        return self.shell(f"mkdir -p {folder} && printf %s {shlex.quote(text)} > {file}")

    def shell(self, command):
        return Tool("exec_command", {"cmd": command})


class Gemini(Client):
    name, transcripts = "gemini", ".gemini/tmp"

    def configure(self, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
        }
        self.save(".gemini/settings.json", json.dumps(settings))
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}

    def never_retry(self):
        settings = json.loads((self.home / ".gemini/settings.json").read_text())
        settings["general"]["maxAttempts"] = 1
        self.save(".gemini/settings.json", json.dumps(settings))

    def write(self, path, text):
        return Tool("write_file", {"file_path": str(self.repo.path / path), "content": text})

    def shell(self, command):
        return Tool("run_shell_command", {"command": command})


class Opencode(Client):
    name, transcripts = "opencode", ".local/share/opencode"

    def configure(self, url):
        config = {
            "model": "anthropic/claude-sonnet-4-5",
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": KEY}}},
        }
        off = ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {"OPENCODE_CONFIG_CONTENT": json.dumps(config)} | {f"OPENCODE_DISABLE_{name}": "1" for name in off}

    def write(self, path, text):
        return Tool("write", {"filePath": str(self.repo.path / path), "content": text})

    def shell(self, command):
        return Tool("bash", {"command": command, "description": "Run it"})


class GeminiOverAcp(Gemini):
    config: ClassVar = {"acp": ["gemini", "--acp"], "models": {"base": "flash"}}


class OpencodeOverAcp(Opencode):
    config: ClassVar = {"acp": ["opencode", "acp"]}


CLIENTS = {client.name: client for client in (Claude, Codex, Gemini, Opencode)}
OVER_ACP = {"gemini-acp": GeminiOverAcp, "opencode-acp": OpencodeOverAcp}


def only(*names):
    """Run a test with just these clients."""
    return pytest.mark.parametrize("client", names, indirect=True)
