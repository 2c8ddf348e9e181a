import json


def test_init_writes_the_detected_test_command_and_nothing_else(repo):
    repo.commit("a crate", {"Cargo.toml": "[package]\n"})
    assert repo.json("init") == {"written": ".gtdrc.json", "inRepo": True}
    assert json.loads(repo.read(".gtdrc.json")) == {"vars": {"testCommand": "cargo test"}}
    assert repo.git("status", "--porcelain") == "?? .gtdrc.json"


def test_init_suggests_the_formatter_that_the_project_has(repo):
    repo.write({"package.json": '{"devDependencies": {"prettier": "3"}}'})
    repo.gtd("init")
    assert "prettier" in repo.engine.config().workflow.modes["qa"].format


def test_init_never_replaces_a_config(repo):
    repo.write({".gtdrc.yaml": "# mine\n"})
    result = repo.gtd("init")
    assert (result.returncode, repo.exists(".gtdrc.json")) == (1, False)
    assert ".gtdrc.yaml" in result.stderr


def test_init_refuses_a_subdirectory_and_allows_a_parent(repo, home):
    repo.write({"sub/x": ""})
    assert repo.gtd("init", cwd=repo.path / "sub").returncode == 1
    assert repo.json("init", cwd=home)["inRepo"] is False
    assert repo.json("init")["inRepo"] is True
