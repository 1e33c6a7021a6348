"""Finding agents, and installing them with the real npm from a registry on the loopback."""

import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest

from fanlane.agents import locate as locating
from fanlane.agents.catalogue import ADAPTER_PACKAGES, AGENT_PACKAGES, BUILT_IN, DEFAULT_TIERS, credentials_for
from fanlane.agents.install import install
from fanlane.agents.locate import locate
from fanlane.model.agent import AgentDefinition
from fanlane.model.errors import FanlaneError, UsageError
from tests.support.agents import agents_path

PINS = {package.name: package for package in (*AGENT_PACKAGES.values(), *ADAPTER_PACKAGES.values())}
NODE_SCRIPT = "#!/usr/bin/env node\n"


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch):
    """Whatever the machine that runs the tests has installed stays out of sight."""
    monkeypatch.setattr(locating, "_SYSTEM_PLACES", ())


@pytest.fixture
def environ(tmp_path):
    return {"PATH": str(tmp_path / "path"), "HOME": str(tmp_path / "home")}


@pytest.fixture
def adapters(tmp_path):
    return tmp_path / "adapters"


def program(path, text="#!/bin/sh\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def node(path, major):
    return program(path / "node", f"#!/bin/sh\necho v{major}.1.0\n")


def test_the_catalogue_pins_what_the_tests_run(adapters):
    tested = json.loads((Path(__file__).parents[2] / "tools/agents/package.json").read_text())["dependencies"]
    assert {name: package.version for name, package in PINS.items()} == tested
    for definition in BUILT_IN.values():
        found = locate(definition, {"PATH": agents_path()}, adapters)
        assert (found.mode, found.version) == ("acp", AGENT_PACKAGES[definition.kind].version)


def test_the_manual_gives_the_pins_and_the_default_tiers():
    manual = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    assert [package for package in PINS.values() if package.version not in manual] == []
    assert [tier for tier, entries in DEFAULT_TIERS.items() if f"{tier} = {json.dumps(entries)}" not in manual] == []


def test_an_agent_without_a_usable_adapter_runs_headless(tmp_path, environ, adapters):
    codex = program(tmp_path / "home/.local/bin/codex")
    assert locate(BUILT_IN["codex"], environ, adapters).mode == "headless"
    adapter = program(adapters / "node_modules/.bin/codex-acp", NODE_SCRIPT)
    node(tmp_path / "path", 16)
    assert locate(BUILT_IN["codex"], environ, adapters).argv == (codex,)
    newer = node(tmp_path / "home/.nvm/versions/node/v22.1.0/bin", 22)
    program(tmp_path / "path/codex-acp")
    found = locate(BUILT_IN["codex"], environ, adapters)
    assert (found.mode, found.argv, found.agent_program) == ("acp", (newer, adapter), codex)


def test_what_is_missing_is_named_with_the_fix(tmp_path, environ, adapters):
    def refusal(definition):
        with pytest.raises(FanlaneError) as raised:
            locate(definition, environ, adapters)
        return str(raised.value)

    assert refusal(BUILT_IN["claude"]) == "claude is not installed."
    assert "absolute path under [agents.mine]" in refusal(AgentDefinition("mine", "acp", ("my-agent",)))
    program(tmp_path / "path/claude")
    program(tmp_path / "path/bwrap")
    assert "sudo apt install socat" in refusal(BUILT_IN["claude"])
    program(tmp_path / "path/gemini", NODE_SCRIPT)
    old = node(tmp_path / "path", 18)
    assert refusal(BUILT_IN["gemini"]) == f"gemini needs Node 20 or newer, and {old} is Node 18."


def test_no_program_is_taken_from_the_current_folder(tmp_path, adapters, monkeypatch):
    program(tmp_path / "opencode")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FanlaneError, match="not installed"):
        locate(BUILT_IN["opencode"], {"PATH": ".:"}, adapters)
    assert locate(BUILT_IN["opencode"], {"PATH": str(tmp_path)}, adapters).argv == (str(tmp_path / "opencode"), "acp")


def test_opencodes_model_picks_its_credential():
    assert credentials_for(BUILT_IN["opencode"], "google/gemini-2.5-pro") == ("google",)
    assert credentials_for(BUILT_IN["opencode"], None) == ("anthropic", "openai", "google")


class Registry(BaseHTTPRequestHandler):
    """Has each pinned package, and a newer version of it, with an empty script for a program."""

    def do_GET(self):
        name, _, version = unquote(self.path[1:]).partition("/-/")
        if name not in self.server.names:
            return self.send_error(404)
        body = self.archive(name, version.removesuffix(".tgz")) if version else self.index(name)
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)

    def manifest(self, name, version):
        archive = f"http://{self.headers['host']}/{name}/-/{version}.tgz"
        return {"name": name, "version": version, "bin": {PINS[name].program: "main.js"}, "dist": {"tarball": archive}}

    def index(self, name):
        versions = {version: self.manifest(name, version) for version in (PINS[name].version, "99.0.0")}
        return json.dumps({"name": name, "dist-tags": {"latest": "99.0.0"}, "versions": versions}).encode()

    def archive(self, name, version):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as tar:
            for file, text in {
                "package.json": json.dumps(self.manifest(name, version)),
                "main.js": NODE_SCRIPT,
            }.items():
                entry = tarfile.TarInfo(f"package/{file}")
                entry.size = len(text)
                tar.addfile(entry, io.BytesIO(text.encode()))
        return packed.getvalue()


@pytest.fixture
def registry(tools, environ):
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.names = set(PINS)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        environ["PATH"] += f":{tools}/node/bin"
        environ["npm_config_registry"] = f"http://127.0.0.1:{server.server_port}"
        yield server
        server.shutdown()


def installed(adapters):
    return json.loads((adapters / "package.json").read_text())["dependencies"]


def test_install_adds_pinned_packages_and_leaves_the_users_own_agent(tmp_path, environ, adapters, registry):
    own = program(tmp_path / "path/codex")
    for name in ("codex", "gemini"):
        install(name, adapters, environ, print)
    wanted = (ADAPTER_PACKAGES["codex"], AGENT_PACKAGES["gemini"])
    assert installed(adapters) == {package.name: package.version for package in wanted}
    codex, gemini = (locate(BUILT_IN[name], environ, adapters) for name in ("codex", "gemini"))
    assert (codex.mode, codex.agent_program) == ("acp", own)
    assert gemini.version == AGENT_PACKAGES["gemini"].version


def test_a_failed_install_says_why_and_keeps_what_was_there(environ, adapters, registry):
    install("gemini", adapters, environ, print)
    registry.names.remove(ADAPTER_PACKAGES["codex"].name)
    with pytest.raises(FanlaneError, match=r"(?s)npm could not install codex.*404"):
        install("codex", adapters, environ, print)
    assert list(installed(adapters)) == [AGENT_PACKAGES["gemini"].name]
    assert locate(BUILT_IN["gemini"], environ, adapters).mode == "acp"


def test_install_names_what_it_lacks(tmp_path, environ, adapters):
    with pytest.raises(UsageError, match="Choose from: claude, codex, opencode, gemini"):
        install("left-pad", adapters, environ, print)
    with pytest.raises(FanlaneError, match="claude needs Node 22 or newer, and none was found"):
        install("claude", adapters, environ, print)
    node(tmp_path / "path", 22)
    with pytest.raises(FanlaneError, match="needs npm"):
        install("claude", adapters, environ, print)
    assert not adapters.exists()
