"""Choosing a sandbox, proving it, and keeping it."""

import io
import json
import subprocess
import tarfile
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from fanlane.agents.catalogue import AGENT_PACKAGES
from tests.support import image
from tests.support.user import eventually


def test_doctors_verdict_goes_on_the_authority_card(numbers):
    numbers.run("true")
    assert "not verified here" in numbers.fanlane("authority", "last", "A")
    (found,) = numbers.fanlane("doctor", "--provider", "bubblewrap", "--verify", "--json")["providers"]
    states = [check["state"] for check in found["checks"]]
    assert found["usable"] and "failed" not in states and states.count("passed") > 15
    numbers.run("true")
    assert f"passed {states.count('passed')} checks with bubblewrap" in numbers.fanlane("authority", "last", "A")


def test_a_provider_of_the_users_own_takes_its_options_and_image_from_the_config(numbers):
    name = image.build(env=numbers.env)
    numbers.configure(f'[providers.small]\nkind = "podman"\nimage = "{name}"')
    run = numbers.run(
        "command -v python3 > f || echo none > f", options=("--provider", "small", "--provider", "bubblewrap")
    )
    assert [(lane["provider"], lane["image"]) for lane in run["lanes"]] == [("small", name), ("bubblewrap", None)]
    assert numbers.hunk("none")["lanes"] == ["A"]

    numbers.configure('[providers.small]\nkind = "podman"\ncolour = "red"', provider="small")
    assert "config.toml:2: providers.small:" in numbers.fanlane("run", "a task", "--command", "true", status=2)
    said = numbers.fanlane("run", "a task", "--command", "true", "--provider", "podman", "--image", "absent", status=2)
    assert "podman pull absent" in said


def test_a_kept_sandbox_serves_its_published_port_until_it_is_cancelled(numbers):
    server = "echo served > page; python3 -m http.server 3000 > /dev/null 2>&1 &"
    (lane,) = numbers.run(server, options=("--keep-sandbox", "--publish", 3000))["lanes"]
    assert (lane["state"], lane["sandbox_kept"]) == ("done", True)

    def fetch():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{lane['published']['3000']}/page").read()
        except OSError:
            return None

    assert eventually(fetch) == b"served\n"
    assert "in use" in numbers.fanlane("follow-up", "last", "A", "more", status=1)
    numbers.fanlane("cancel", "last", "A")
    assert fetch() is None
    (lane,) = numbers.status()["lanes"]
    assert (lane["state"], lane["sandbox_kept"], lane["published"]) == ("done", False, {})
    assert numbers.hunk("served")["path"] == "page"


def test_a_running_lane_shows_its_load(numbers):
    numbers.run("while :; do :; done", options=("--detach",))
    (lane,) = numbers.wait_for(lambda lanes: lanes[0]["cpus"])["lanes"]
    assert 0 < lane["cpus"] < 1.5 and lane["memory"] > 0


@pytest.fixture
def registry(tools):
    """A loopback npm registry with one package: the real Gemini CLI that ./dev installed."""
    package, packed = AGENT_PACKAGES["gemini"], io.BytesIO()
    folder = tools / "agents/node_modules" / package.name
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        archive.add(folder, "package")
    manifest = json.loads((folder / "package.json").read_text())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            version = {**manifest, "dist": {"tarball": f"{address}/package.tgz"}}
            listing = json.dumps({"name": package.name, "versions": {package.version: version}}).encode()
            known = {"/package.tgz": packed.getvalue(), "/" + package.name.replace("/", "%2f"): listing}
            self.send_response(200 if self.path in known else 404)
            self.end_headers()
            self.wfile.write(known.get(self.path, b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield address
        server.shutdown()


@pytest.mark.timeout(900)
def test_the_lane_image_brings_an_agent_that_this_machine_lacks(numbers, api, tools, registry):
    numbers.env["PATH"] = "/usr/bin:/bin"
    base = io.BytesIO(image.archive(more=("bwrap", "python3", "bash")))
    with tarfile.open(fileobj=base, mode="a") as archive:
        for part in ("bin", "lib"):
            archive.add(tools / "node" / part, f"usr/local/{part}")
        for path in Path("/usr/lib").glob("*-linux-gnu/lib*.so.?"):
            if path.name.split(".")[0] in ("libdl", "libpthread", "librt") and str(path)[1:] not in archive.getnames():
                archive.add(path)
    settings = ("--change", f"ENV npm_config_registry={registry}", "--change", "ENV PATH=/usr/local/bin:/usr/bin")
    subprocess.run(
        ["podman", "import", *settings, "-", "localhost/base"], input=base.getvalue(), env=numbers.env, check=True
    )

    assert "not installed" in numbers.fanlane("run", "a task", "--agent", "gemini", status=2)
    numbers.fanlane("image", "gemini", "--from", "localhost/base")
    where = ("--provider", "podman", "--image", "localhost/fanlane-lane")
    numbers.fanlane("run", "<<edit f 'line 30' last>>", "--agent", "gemini", *where)
    assert numbers.hunk("last")["lanes"] == ["A"]
