"""What a plan makes of the MCP servers that people have in their agents' settings."""

import json

import pytest

from fanlane.model.errors import FanlaneError
from fanlane.service.context import Context
from fanlane.service.start.planning import plan_run
from fanlane.service.start.request import Request
from fanlane.service.start.starting import read_secrets
from fanlane.store.paths import Paths
from fanlane.store.store import Store
from tests.support.keys import KEY, holding
from tests.support.mcp_servers import RemoteServer
from tests.support.user import write_settings

RANDOM = "k7Qx2Lm9Zp4Rt8Vw3Bn6"
URL = "https://mcp.vendor.test/mcp"
CODEX, GEMINI, OPENCODE = ".codex/config.toml", ".gemini/settings.json", ".config/opencode/opencode.json"
CONFIG = ".config/fanlane/config.toml"
TABLE = {CONFIG: '[credentials.vendor]\nenv = "VENDOR"\nhosts = ["api.vendor.test"]'}


def claude(**server):
    return {".claude.json": {"mcpServers": {"s": server}}}


def local(*args, **env):
    return claude(command="cat", args=args, env=env)


@pytest.fixture
def grant(user):
    def grant(files, names=("s",), **request):
        """The plan, and what its runner would be handed."""
        write_settings(user.home, files)
        environ = user.env | {"VENDOR": KEY}
        store = Store(Paths(user.state, user.root / "cache"))
        context = Context(store, user.home / CONFIG, environ, user.project, print)
        request = Request(task="t", commands=["true"], providers=["bubblewrap"], mcp=names, **request)
        plan = plan_run(context, request)
        return plan, read_secrets(context, plan.configuration, plan.lanes)

    user.commit({"f": "x\n"})
    return grant


@pytest.mark.parametrize(
    ("files", "url", "headers"),
    [
        (claude(type="http", url=URL, headers={"X-Key": "${VENDOR}"}), URL, {"X-Key": KEY}),
        (claude(type="http", url=f" {URL}?apiKey=${{UNSET:-{KEY}}}\r\n"), f"{URL}?apiKey={KEY}", {}),
        ({CODEX: f'[mcp_servers.s]\nurl = "{URL}"\nenv_http_headers = {{ X-Key = "VENDOR" }}'}, URL, {"X-Key": KEY}),
        ({GEMINI: {"mcpServers": {"s": {"httpUrl": URL, "headers": {"X-Key": "$VENDOR"}}}}}, URL, {"X-Key": KEY}),
        (
            {
                OPENCODE: f'\ufeff{{"mcp": {{"s": {{"url": "{URL}", "headers": {{"X-Key": "{{file:~/k}}"}},}}}}}} //',
                "k": f"{KEY}\r\n",
            },
            URL,
            {"X-Key": KEY},
        ),
    ],
)
def test_a_remote_servers_secret_is_guarded_and_in_no_plan(grant, files, url, headers):
    plan, secrets = grant(files)
    assert (secrets.servers["s"].url, secrets.servers["s"].headers) == (url, headers)
    assert plan.lanes[0].mcp[0].what == f"at {URL}" and plan.lanes[0].hosts == ("mcp.vendor.test",)
    assert secrets.guarded.found_in(KEY) and KEY not in repr(plan.lanes)


@pytest.mark.parametrize(
    ("files", "key", "host"),
    [
        (local(ANY="${VENDOR}") | TABLE, KEY, "api.vendor.test"),
        (local(VENDOR=f"a+/{RANDOM}/b=") | TABLE, f"a+/{RANDOM}/b=", "api.vendor.test"),
        (local("--api-key", KEY) | TABLE, KEY, "api.vendor.test"),
        (local("--header", "Authorization: Bearer ${VENDOR}") | TABLE, KEY, "api.vendor.test"),
        (local(HEADERS=json.dumps({"Authorization": f"Bearer {KEY}"})) | TABLE, KEY, "api.vendor.test"),
        ({CODEX: '[mcp_servers.s]\ncommand = "cat"\nenv_vars = ["VENDOR"]'} | TABLE, KEY, "api.vendor.test"),
        (local(GITHUB_PERSONAL_ACCESS_TOKEN=RANDOM), RANDOM, "github.com"),
    ],
)
def test_a_local_servers_secret_becomes_a_placeholder_for_its_host(grant, files, key, host):
    plan, secrets = grant(files)
    server = secrets.servers["s"]
    (credential,) = server.credentials
    assert (secrets.keys[credential.name], credential.hosts[0]) == (key, host)
    given = str([server.argv, server.env])
    assert credential.env in given and key not in given + repr(plan.lanes) and secrets.guarded.found_in(key)


def test_what_only_looks_like_a_secret_is_passed_as_it_is(grant):
    env = {"AUTH_MODE": "client-credentials", "MAX_TOKENS": "4096", "GIT_AUTHOR": "someone-else-2", "API_KEY": ""}
    env |= {"MODEL": "claude-3-5-sonnet-20241022", "SITE": "http://keycloak:8080/realms/main", "DATABASE_ID": RANDOM}
    ids = ("--team-id", RANDOM, f"--project-ref={RANDOM}")
    _, secrets = grant(local("@scope/server-github@2025.4.8", "--no-auth", "--verbose", *ids, **env))
    assert secrets.servers["s"].env == env and not any(map(secrets.guarded.found_in, env.values()))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"my proj é/.mcp.json": {"mcpServers": {"s": {"command": "cat"}}}}, "only in ~/my proj é/.mcp.json"),
        ({".claude.json": {"projects": {"/other": {"mcpServers": {"s": {"command": "cat"}}}}}}, "no MCP server 's'"),
        ({CODEX: "[mcp_servers.s"}, "config.toml cannot be read"),
        (local(BRAVE_API_KEY=KEY), 'Add [credentials.s] to the config, with env = "BRAVE_API_KEY"'),
        (local(RANDOM), "a secret in an argument"),
        (local(GITHUB_TOKEN=KEY, GITHUB_HOST="https://git.corp.test"), "which host it is for"),
        (local(f"postgresql://me:{RANDOM}@localhost/db"), "has a password"),
        (local(PGPASSWORD="dev"), "has a password in PGPASSWORD"),
        (local(TOKEN="${UNSET}"), "needs UNSET"),
        (claude(command="docker", args=["run", "image"]), "lanes do not have"),
        (claude(command="no-such-program"), "was not found"),
        (claude(command=["cat"], type="ws"), "neither a command nor"),
        (claude(type="http", url=f"mcp.vendor.test/{KEY}"), "no usable address"),
        (claude(type="http", url=URL, headers={"X-Key": f"{KEY}\nX: y"}), "cannot be sent"),
        (claude(type="http", url=URL, oauth={"clientId": "x"}), "OAuth"),
        ({CODEX: f'[mcp_servers.s]\nurl = "{URL}"\ndisabled_tools = ["drop"]'}, "would get all its tools"),
    ],
)
def test_a_server_is_refused_with_the_cause(grant, files, words):
    with pytest.raises(FanlaneError) as refusal:
        grant(files)
    assert words in str(refusal.value) and KEY not in str(refusal.value) and RANDOM not in str(refusal.value)


def test_a_server_gets_no_folder_or_registry_that_was_not_granted(user, grant):
    write_settings(user.home, {"notes/a": "", "bin/npx": "#!/bin/sh\n"})
    (user.home / "bin/npx").chmod(0o755)
    with pytest.raises(FanlaneError, match="add it to `mounts`"):
        grant(local(str(user.home / "notes")))
    with pytest.raises(FanlaneError, match="reads its login from"):
        grant(local(APP_CREDENTIALS=str(user.home / "notes/a")))
    assert grant(local(str(user.home / "notes")) | {CONFIG: 'mounts = ["~/notes"]'})[1].servers
    with pytest.raises(FanlaneError, match="downloaded by npx") as refusal:
        grant(claude(command="npx", args=["-y", "a-server"]))
    assert refusal.value.ways[0].arguments == {"network": "registries"}
    assert "It fails unless" in grant({}, allow_hosts=["mirror.test"])[0].notes[0]


async def test_an_editor_is_offered_the_users_servers_and_shown_the_grant(user, open_editor):
    servers = {"my wiki": {"url": f"https://mcp.vendor.test/s/{RANDOM}/mcp"}, "db": {"command": "no-such-program"}}
    write_settings(user.home, {".claude.json": {"mcpServers": servers}})
    user.commit({".mcp.json": json.dumps({"mcpServers": {"theirs": {"command": "cat"}}})})
    editor = await open_editor(plugin=True)
    offered = (await editor.do("options"))["mcp"]
    assert [(each["name"], each["usable"]) for each in offered] == [("my_wiki", True), ("db", False)]
    plan = await editor.do("plan", task=f"Use {RANDOM}", commands=["true"], mcp=["my_wiki"])
    rows = {row["label"]: row["value"] for row in plan["rows"]}
    assert rows["MCP server"].startswith("my_wiki, from ~/.claude.json: at https://mcp.vendor.test/s/***/mcp;")
    assert "MCP servers left out: db (yours, to be granted by name); theirs (the project's)." in plan["notes"]
    assert any("key taken out" in note for note in plan["notes"]) and RANDOM not in str([offered, plan])


def test_later_turns_keep_the_grant_and_checks_get_none(user):
    ping = "curl -s -o /dev/null -w %{http_code} http://mcp.fanlane.internal/wiki"
    user.commit({"f": "x\n"})
    with RemoteServer().serving() as wiki:

        def define(path):
            server = {"url": wiki.url + path, "headers": {"Authorization": "Bearer ${WIKI}"}}
            write_settings(user.home, {".claude.json": {"mcpServers": {"wiki": server}}})

        define("/mcp")
        user.env["WIKI"] = KEY
        assert "did not take its token" in user.fanlane("run", "t", "--command", "true", "--mcp", "wiki", status=2)
        user.env["WIKI"] = wiki.token
        check = f'test -z "$FANLANE_MCP" && test $({ping}) = 403'
        run = user.run(f'echo "$FANLANE_MCP $({ping})" >> f', options=("--mcp", "wiki", "--check", check))
        assert run["lanes"][0]["check"]["state"] == "passed"
        user.fanlane("fork", "last", "A", "more")
        # The server itself says that a request needs a session.
        line = '{"mcpServers": {"wiki": {"type": "http", "url": "http://mcp.fanlane.internal/wiki"}}} 400\n'
        assert [hunk["new_text"] for hunk in user.hunks("B")] == [line * 2]
        user.fanlane("again", "last")
        assert [hunk["new_text"] for hunk in user.hunks("A")] == [line]
        define("/other")
        assert "has changed since it was granted" in user.fanlane("follow-up", "last", "A", "more", status=1)
    assert "cannot be reached" in user.fanlane("again", "last", status=1)
    assert holding(user.state, wiki.token) == []
