"""The real command line on a host that lacks what a Mac lacks, with its lanes behind a real Podman socket."""

import contextlib
import io
import json
import tarfile
from importlib.metadata import distribution
from pathlib import Path

import pytest

from fanlane.agents.catalogue import AGENT_PACKAGES
from tests.providers.remote import image
from tests.providers.remote.jobs import states
from tests.providers.remote.registries import Registry
from tests.support.mac import MacUser
from tests.support.user import NUMBERS, eventually

NODE = "docker.io/library/node:22-bookworm"
# Real Node and npm take a minute to put in an image, so only the slow tests have them.
SMALL_NODE = {
    "usr/local/bin/node": "#!/bin/sh\n",
    "usr/local/bin/npm": """#!/bin/sh -e
        test "$1" = test && exec sh test.sh
        test "$2" = --prefix && exec mkdir -p "$3"
        mkdir node_modules; curl -fsS "$npm_config_registry/library" > node_modules/library""",
}


def with_files(root, files):
    """A root folder's tar file with more in it: scripts by their text, and files and folders by their path."""
    data = io.BytesIO(root)
    with tarfile.open(fileobj=data, mode="a" if root else "w") as archive:
        there = set(archive.getnames())
        for name, content in files.items():
            if isinstance(content, Path):
                archive.add(content, name, filter=lambda entry: None if entry.name in there else entry)
            else:
                entry = tarfile.TarInfo(name)
                entry.size, entry.mode = len(content), 0o755
                archive.addfile(entry, io.BytesIO(content.encode()))
    return data.getvalue()


@pytest.fixture
def user(tmp_path, service):
    user = MacUser(tmp_path)
    user.has_podman(service.long_socket)
    yield user
    user.leave()
    assert service.containers() == []


@pytest.fixture
def registry(user):
    with contextlib.ExitStack() as stack:
        registry = Registry(stack)
        user.env |= registry.env
        yield registry


@pytest.fixture
def small_node(service):
    service.load(with_files(b"", SMALL_NODE), NODE)


def test_a_whole_run_with_no_configuration(user, small_node, registry):
    registry.files["/library"] = b"for Linux\n"
    manifest = {"scripts": {"test": "sh test.sh"}, "dependencies": {"library": "1"}}
    test = "grep -q Linux node_modules/library && grep -q three f"
    user.commit({"f": NUMBERS, "old": "", "package.json": json.dumps(manifest), "test.sh": test})
    user.write({".gitignore": "node_modules\n*.node\n", "node_modules/library": "for macOS\n"})
    user.write({"index.js": "", "addon.node": "for macOS\n"})
    turns = f"""curl -fsS -m 20 {registry.address}/from-a-lane; set -e
        if test -e seen; then echo again > more; else cat node_modules/* *.node > seen || :; fi
        sed -i 's/^line 3$/three/' f; rm -f old"""

    assert "fanlane trust" in user.fanlane("run", "a task", "--command", turns, status=1)
    assert "JavaScript dependencies: your package registries" in user.fanlane("trust", "--yes")
    (lane,) = user.run(turns)["lanes"]
    assert (lane["provider"], lane["state"], lane["check"]["state"]) == ("podman-socket", "done", "passed")
    user.fanlane("follow-up", "last", "A", "again")
    user.fanlane("accept", "last", "A")
    assert [user.read(name) for name in ("seen", "more")] == ["for Linux\n", "again\n"]
    assert "three" in user.read("f") and not (user.project / "old").exists()
    assert user.read("node_modules/library") == "for macOS\n" and "F_FULLFSYNC" in user.calls()
    user.fanlane("undo")
    assert user.read("f") == NUMBERS and (user.project / "old").exists()

    user.write({"f": "another snapshot\n"})
    assert states(user.run("grep Linux node_modules/library > f", options=("--no-check",))) == [("done", "")]
    assert registry.asked == ["/library"]


@pytest.mark.slow
def test_it_says_what_to_do_about_podman(user, service):
    def said():
        return user.fanlane("run", "a task", "--command", "true", status=1)

    user.commit({"f": "f\n"})
    assert "cannot write directly" in user.fanlane("run", "a task", "--command", "true", "--direct", status=2)
    assert "podman needs Linux" in user.fanlane("run", "a task", "--command", "true", "--provider", "podman", status=1)
    user.has_podman(service.folder / "nothing.sock")
    assert "does not answer" in said()
    user.has_podman(service.socket, running=False)
    assert "Run: podman machine start podman-machine-default\n" in said()
    user.has_podman()
    assert "podman machine init" in said()
    (user.programs / "podman").unlink()
    assert "brew install podman" in said() and "brew install podman" in user.fanlane("doctor", status=1)


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_doctor_proves_it_and_the_demo_runs(user, small_node):
    (found,) = [each for each in user.fanlane("doctor", "--verify", "--json")["providers"] if each["usable"]]
    lacking = {check["name"] for check in found["checks"] if check["state"] != "passed"}
    assert (found["name"], lacking) == ("podman-socket", {"snapshot", "fork", "full-disk"})
    assert "Nothing in the project has changed" in user.fanlane("demo")


@pytest.mark.slow
def test_the_devcontainers_image_waits_for_trust(user, service, small_node):
    service.load(with_files(image.archive(), {"opt/tools/own": "#!/bin/sh\necho theirs"}), "example.test/dev:1",
                 settings=("ENV PATH=/opt/tools:/usr/bin", "USER nobody"))  # fmt: skip
    text = '\ufeff// Ours\r\n{"image": "example.test/dev:1", /* not this: */ "containerEnv": {"MORE": "more"},}\r\n'
    user.commit({".devcontainer/devcontainer.json": text})
    lane = "(own || echo ours; echo $MORE) > f"
    assert "Lanes do not get example.test/dev:1" in user.fanlane("run", "a task", "--command", lane)
    assert user.hunk("ours")
    assert "devcontainer.json: example.test/dev:1" in user.fanlane("trust", "--yes")
    user.run(lane)
    assert user.hunk("theirs")["new_text"] == "theirs\n\n"
    user.write({".devcontainer/devcontainer.json": text.replace("dev:1", "other:1")})
    assert "Lanes do not get example.test/other:1" in user.fanlane("run", "a task", "--command", lane)


@pytest.mark.slow
def test_a_failed_build_or_install_names_its_cause(user, service, small_node, registry):
    user.commit({"package.json": '{"dependencies": {"library": "1"}}'})
    ((state, reason),) = states(user.run("true", options=("--network", "registries"), status=None))
    assert state == "failed" and "installing the dependencies exited" in reason and "404" in reason
    service.load(with_files(b"", {"nothing": ""}), "localhost/no-shell")
    user.env["GEMINI_API_KEY"] = "made-up-key-for-a-test"
    options = ("--agent", "gemini", "--image", "localhost/no-shell", "--setup", "true")
    ((state, reason),) = states(user.run(options=options, status=None))
    assert state == "failed" and "cannot build" in reason and "image.log" in reason
    other = "--platform=linux/riscv64"
    service.podman("build", "--pull-never", other, "--tag=localhost/other", "-", input=b"FROM scratch\nLABEL a=b\n")
    ((_, reason),) = states(user.run("true", options=("--image", "localhost/other", "--setup", "true"), status=None))
    assert "is for riscv64" in reason


@pytest.mark.slow
def test_one_key_gives_one_agent_and_a_cancel_does_not_wait_for_its_image(user, service, registry):
    npm = f"#!/bin/sh\nwhile curl -s {registry.address}/waiting; do sleep 1; done; exit 1"
    service.load(with_files(b"", SMALL_NODE | {"usr/local/bin/npm": npm}), NODE)
    user.commit({"f": "f\n"})
    user.env["ANTHROPIC_API_KEY"] = "made-up-key-for-a-test"
    assert [lane["agent"] for lane in user.run(options=("--detach",))["lanes"]] == ["claude"]
    eventually(lambda: registry.asked and "image, step 7 of 8" in user.fanlane("status"), "npm runs")
    user.fanlane("cancel", "last")
    assert [lane["state"] for lane in user.status("--wait")["lanes"]] == ["cancelled"]


@pytest.mark.slow
def test_a_refresh_installs_what_the_project_needs_by_then(user, small_node, registry):
    registry.files["/library"] = b"1\n"
    manifest = '{"scripts": {"test": "sh test.sh"}, "dependencies": {"library": "1"}}'
    user.commit({".gitignore": "node_modules\n", "package.json": manifest, "test.sh": "test -e f"})
    user.fanlane("trust", "--yes")
    user.run("cat node_modules/library >> f")
    registry.files["/library"] = b"2\n"
    user.commit({"package.json": manifest.replace("1", "2")})
    user.fanlane("refresh", "last")
    user.fanlane("follow-up", "last", "A", "again")
    assert user.hunk("1\n2\n")["path"] == "f"
    assert "Built localhost/mine" in user.fanlane("image", "gemini", "--name", "localhost/mine")


@pytest.mark.slow
def test_the_work_of_a_killed_runner_is_rescued(user, small_node):
    user.commit({"f": "f\n"})
    user.run("echo work > f; echo written; sleep 600", options=("--detach",))
    eventually(lambda: "written" in user.fanlane("log", "last", "A", status=None).split(), "the lane writes", 240)
    user.sh(f"kill -9 {user.status()['runner_pid']}")
    user.wait_for(lambda lanes: lanes[0]["state"] == "interrupted")
    assert user.hunk("work")["lanes"] == ["A"]


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_a_real_agent_works_in_a_project_that_real_npm_and_pip_have_set_up(user, service, registry, api, tools):
    library = user.root / "library"
    library.mkdir()
    (library / "package.json").write_text('{"name": "library", "version": "1.0.0"}')
    (library / "index.js").write_text("module.exports = 'last'")
    for folder in (library, tools / "agents/node_modules" / AGENT_PACKAGES["gemini"].name):
        registry.add_to_npm(folder)
    for name in ("pytest", "pluggy", "iniconfig", "packaging", "pygments", "idna"):
        registry.add_to_pip(distribution(name))
    service.load(with_files(b"", {f"usr/local/{part}": tools / "node" / part for part in ("bin", "lib")}), NODE)
    parts = {f"usr/local/{part}": tools / "python" / part for part in ("bin", "lib")}
    stubs = Path("/usr/lib").glob("*-linux-gnu/lib*.so.?")
    parts |= {
        str(path)[1:]: path for path in stubs if path.name.split(".")[0] in ("libdl", "libpthread", "librt", "libutil")
    }
    settings = [f"ENV npm_config_registry={registry.address}"]
    service.load(
        with_files(image.archive(("bash",)), parts), "docker.io/library/python:3.12-bookworm", settings=settings
    )

    script = """node -e 'process.exit(+!fs.readFileSync("f", "utf8").includes(require("library")))'"""
    manifest = {"scripts": {"test": script}, "dependencies": {"library": "1.0.0"}}
    test = "import idna\n\ndef test_f():\n    assert 'last' in open('f').read()\n"
    user.commit({"f": NUMBERS, "package.json": json.dumps(manifest), "requirements.txt": "idna\n", "test_f.py": test})
    user.write({".gitignore": "node_modules\n.venv\n", ".venv/pyvenv.cfg": "version = 3.12.1\n", ".venv/mac": ""})
    user.configure(api.config)
    user.fanlane("trust", "--yes")
    task = "<<edit f 'line 30' last>> <<run python -c 'import idna' && ! ls .venv/mac && echo works > seen>>"
    user.fanlane("run", task, "--agent", "gemini", "--detach")
    (lane,) = user.wait_for(lambda lanes: lanes[0]["state"] in ("done", "failed"), 900)["lanes"]
    assert (lane["state"], lane["reason"], lane["check"]["state"]) == ("done", "", "passed"), lane
    assert all(word in user.fanlane("compare", "last") for word in (".venv/bin/python -m pytest", "npm test"))
    user.fanlane("follow-up", "last", "A", "<<edit f 'line 20' twenty>>")
    user.fanlane("accept", "last", "A")
    assert user.read("f") == NUMBERS.replace("line 30", "last").replace("line 20", "twenty")
    assert user.read("seen") == "works\n" and not (user.project / "package-lock.json").exists()
    assert {request.key for request in api.requests} == {api.keys["GEMINI_API_KEY"]}
