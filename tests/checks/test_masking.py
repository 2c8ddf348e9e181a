"""The one masker: what it takes for a secret, and what it leaves readable."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gtd
from gtd_drivers.record.masking import Secrets
from gtd_drivers.system.git import Git

LONG = "sk-live-0123456789abcdef"


@pytest.mark.parametrize(
    "name",
    """
    SECRET_KEY_BASE DB_PASS PGPASSWORD MYSQL_PWD SMTP_PASSWD GPG_PASSPHRASE SECRET TOKEN npm_config__authToken APIKEY
    AWS_SECRET_ACCESS_KEY API_KEY_PROD STRIPE_KEY_2 GITHUB_PAT REDIS_AUTH GCP_CREDENTIALS DBPASS spring.db.password
    """.split(),  # noqa: SIM905
)
def test_a_variable_named_like_a_secret_is_hidden(name):
    assert Secrets({}, {name: "hunter2"}).mask("it is hunter2.") == "it is ***."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("USE_TOKEN", "true"),
        ("DB_PASSWORD", "test"),
        ("MAX_TOKENS", "4096"),
        ("SSH_KEY", "/home/me/.ssh/id_ed25519"),
        ("TLS_KEY", "certs/dev.pem"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "~/account.json"),
        ("TOKEN_URL", "https://auth.example.invalid/token"),
        ("SECRET_NAME", "billing"),
        ("GIT_CONFIG_KEY_0", "user.name"),
        ("TOKENIZERS_PARALLELISM", "maybe"),
        ("BYPASS", "checks"),
        ("PWD", "project"),
        ("SSH_AUTH_SOCK", "agent.1234"),
    ],
)
def test_an_ordinary_value_stays_readable(name, value):
    assert Secrets({}, {name: value}).mask(f"<{value}>") == f"<{value}>"


def test_a_password_in_a_url_is_hidden_there_and_wherever_else_it_is_printed():
    secrets = Secrets({}, {"DATABASE_URL": "postgres://app:p%40ss-word@db/main"})
    assert secrets.mask("postgres://app:p%40ss-word@db/main p@ss-word") == "postgres://app:***@db/main ***"
    assert secrets.mask("redis://:a@b@cache:6379/0") == "redis://:***@cache:6379/0"
    assert secrets.mask("postgres://app:aB3/x+Q=@db/app") == "postgres://app:***@db/app"
    harmless = "http://localhost:8000/@me http://[::1]:80/@me http://host:$PORT/@me ssh://git@host:22/x"
    assert secrets.mask(harmless) == harmless


def test_the_ignored_env_files_are_read_as_people_write_them(repo):
    repo.commit("ignore", {".gitignore": ".env\n.env.local\n", ".env.example": "A_TOKEN=your-token\n", "api/x": ""})
    lines = "\ufeffexport A_TOKEN=first-one # why\r\nB_KEY = 'second #one'\r\n"
    lines += 'C_SECRET="third one\\nfourth one"\r\nPORT=3000'
    repo.write({".env": lines, "api/.env.local": b"# caf\xe9\nDB_PASS=fifth-one"})
    secrets = Secrets.of(Git(repo.path, repo.env), {})
    printed = "first-one, second #one, third one, fourth one, fifth-one, 3000, your-token"
    assert secrets.mask(printed) == "***, ***, ***, ***, ***, 3000, your-token"


def test_a_child_knows_the_given_secrets_whatever_their_names():
    env = Secrets({"WHERE": "the-hideout"}).for_children
    assert Secrets({}, env).mask("at the-hideout") == "at [secret]"


@given(
    st.lists(
        st.sampled_from(["abcab", "abcabcd", "cd-cd", "x://u:pw@h ", "x://u:p/w@h ", " ", "ab", ":", "\n"]), max_size=12
    ),
    st.integers(1, 9),
)
def test_output_masked_in_pieces_is_masked_as_a_whole(words, size):
    secrets = Secrets({}, {"A_KEY": "abcab", "B_KEY": "abcabcd", "C_KEY": "cd-cd"})
    whole, shown, held = "".join(words).encode(), b"", b""
    for at in range(0, len(whole), size):
        data = held + whole[at : at + size]
        cut = len(data) - secrets.unfinished(data)
        shown, held = shown + secrets.mask_bytes(data[:cut]), data[cut:]
    assert shown + secrets.mask_bytes(held) == secrets.mask_bytes(whole)


def test_ordinary_text_is_not_held_back():
    assert Secrets({}, {"A_KEY": LONG}).unfinished(b"3 passed\nwaiting") == 0


def withhold(repo, files, value=LONG):
    start = repo.head
    repo.write(files)
    return Secrets({}, repo.env | {"API_KEY": value}).withhold(repo.path, files, [".gtd"], start)


def test_a_turn_that_adds_a_long_secret_is_refused_and_its_file_is_left_alone(repo):
    with pytest.raises(gtd.Refusal, match=r"settings\.py holds the value of the secret API_KEY"):
        withhold(repo, {"settings.py": f"key = '{LONG}'"})
    assert LONG in repo.read("settings.py")


def test_a_value_that_is_short_or_was_committed_already_passes(repo):
    assert not withhold(repo, {"b.txt": LONG[:15], ".gtd/TODO.md": LONG[:15]}, LONG[:15])
    repo.commit("a dummy key", {"compose.yaml": LONG})
    assert not withhold(repo, {"c.txt": LONG})


def test_a_steering_file_is_masked_and_nothing_else_in_it_changes(repo):
    assert withhold(repo, {".gtd/PLAN.md": f"Use {LONG} at postgres://user:example@host"})
    assert repo.read(".gtd/PLAN.md") == "Use *** at postgres://user:example@host"
