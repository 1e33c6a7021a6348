"""Previews from the command line. tests/editors/vscode/test_previews.py has a real dev server."""

import contextlib
import shlex
import subprocess
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests.editors.vscode.code_server import chromium
from tests.support.browser import give_browser
from tests.support.shop import shop
from tests.support.user import eventually

pytestmark = pytest.mark.timeout(600)

# It ignores PORT, prints nothing, has an API that is up first, and writes into the project.
SERVER = """import http.server, os, socket, threading
class Api(http.server.BaseHTTPRequestHandler):
    pass
class OnIpv6(http.server.ThreadingHTTPServer):
    address_family = socket.AF_INET6
assert "ANTHROPIC_API_KEY" not in os.environ
open("written-by-the-app", "w").close()
threading.Thread(target=http.server.HTTPServer(("127.0.0.1", 0), Api).serve_forever).start()
OnIpv6(("::1", 0), http.server.SimpleHTTPRequestHandler).serve_forever()
"""
PAGE = """<!doctype html><body style="margin: 0">
<div style="margin: 100px; width: 200px; height: 50px; background: #fefefe"></div>
<script>document.write(Math.random()); console.error("old, at %s", location.href)</script>
"""
MARKUP = "<img src=x onerror=alert(1)>"
FETCHES = 'for (const url of ["/gone", "https://shop.test/", "https://other.test/"]) fetch(url, {mode: "no-cors"})'
CHANGED = f"""{PAGE.replace("#fefefe", "#f5f5f5")}<script>
onclick = () => (document.body.style.background = "black");
{FETCHES}.catch(() => null);
throw new Error("{MARKUP}")
</script>"""
RED_AT_FOOT = "canvas => canvas.getContext('2d').getImageData(600, 600, 1, 1).data[0]"


def pictures_of(previews):
    return {each["lane"]: each for each in previews["pages"][0]["pictures"]}


def said(picture):
    return ", ".join(each["text"] for each in picture["summary"])


@contextlib.contextmanager
def local_page(user):
    command = [user.program, "preview", "last", "--open"]
    with subprocess.Popen(command, cwd=user.project, env=user.env, stdout=subprocess.PIPE, text=True) as serving:
        try:
            yield next(line.strip() for line in serving.stdout if line.startswith("http://127.0.0.1:"))
        finally:
            serving.terminate()


@pytest.fixture
def received(user, tmp_path):
    with shop(user, tmp_path) as requests:
        yield requests


def test_pictures_follow_the_lanes_from_their_end_to_their_discard(user, received):
    user.env["ANTHROPIC_API_KEY"] = "sk-ant-made-up-for-the-previews"
    user.commit({"serve.py": SERVER, "index.html": PAGE, "fanlane.toml": 'preview = "python3 serve.py"\n'})
    change = f"printf %s {shlex.quote(CHANGED)} > index.html"
    undo = f"printf %s {shlex.quote(PAGE)} > index.html"
    broken = f"echo 'raise SystemExit(\"{MARKUP}\")' > serve.py"
    run = user.run(f'if [ "$FANLANE_TASK" = undo ]; then {undo}; else {change}; fi', change, broken)
    assert [(lane["state"], lane["files"]) for lane in run["lanes"]] == [("done", 1)] * 3

    base, a, b, c = pictures_of(user.fanlane("compare", "last", "--json")["previews"]).values()
    assert Path(base["file"]).read_bytes().startswith(b"\x89PNG")
    assert a["regions"] == [{"x": 100, "y": 100, "width": 200, "height": 50}]
    errors = (each for each in a["errors"] if "other.test" not in each["text"])
    assert {(each["kind"], each["text"], each["on_base"]) for each in errors} == {
        ("exception", f"Error: {MARKUP}", False),
        ("request", "GET /gone: status 404", False),
        ("console", "old, at /", True),
    }
    assert received == [("GET", "/", "")] and "denied other.test" in a["notes"][0]
    assert b["file"] == a["file"] != base["file"]
    assert (c["state"], c["output"]) == ("failed", MARKUP)
    assert said(c) == "The app did not start: its command exited with status 1"

    with local_page(user) as url, chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        expect(page.get_by_role("img")).to_have_count(3)
        expect(page.get_by_role("img").last).to_have_js_property("naturalWidth", 1280)
        expect(page.get_by_text(MARKUP)).to_have_count(3)

        live = browser.new_page()
        live.goto(url)
        live.get_by_role("article", name="Lane B").get_by_role("link", name="Open live").click()
        canvas = live.locator("canvas")
        expect(canvas).to_have_js_property("width", 1280, timeout=120_000)
        eventually(lambda: len(received) > 1 and canvas.evaluate(RED_AT_FOOT) > 200, "the live page")
        eventually(lambda: canvas.click() or canvas.evaluate(RED_AT_FOOT) < 20, "the click")
        assert any(user.state.glob("runs/1/leases/*"))
        live.close()

        user.fanlane("follow-up", "last", "A", "undo", "--detach")
        assert pictures_of(user.fanlane("compare", "last", "--json")["previews"])["A"]["file"] != a["file"]
        assert pictures_of(user.fanlane("preview", "last", "--json"))["A"]["file"] == base["file"]
        expect(page.get_by_role("article").nth(1)).to_contain_text("It changed no file", timeout=120_000)
        eventually(lambda: not any(user.state.glob("runs/1/leases/*")), "the unwatched app ends")
        user.fanlane("discard", "last", "B", "--yes")
        assert not Path(b["file"]).exists()
        with pytest.raises(OSError, match="404"):
            urlopen(f"{url}pictures/{Path(b['file']).parent.name}/1")
    assert user.sh("git status --porcelain") == ""
    assert not any(user.state.rglob("written-by-the-app"))


def test_no_app_starts_unasked_and_none_holds_up_a_verdict_or_a_discard(user):
    user.commit({"index.html": PAGE})
    assert "agents install browser" in user.fanlane("run", "x", "--command", "true", "--preview", "true", status=1)
    user.configure('preview = "true"')
    assert "preview is left out" in user.run("echo 1 > a", "false", options=["--no-check"])["notes"][0]
    user.configure("")
    give_browser(user)
    assert user.fanlane("compare", "last", "--json")["previews"] is None
    assert "add --preview 'python3 -m http.server $PORT'" in user.fanlane("preview", "last", status=2)
    failed = user.fanlane("preview", "last", "--preview", "echo no such app; exit 3")
    assert failed.count("exited with status 3") == failed.count("| no such app") == 2
    assert "stopped before it changed a file" in user.fanlane("preview", "last", "B", status=1)

    user.write({"index.html": "newer"})
    user.run("echo 1 > a", options=["--check", "true", "--preview", "sleep 1000", "--detach"])
    compared = eventually(lambda: (now := user.fanlane("compare", "last", "--json"))["settled"] and now)
    assert [each["state"] for each in pictures_of(compared["previews"]).values()] == ["waiting"] * 2
    user.fanlane("discard", "last", "--yes")
    assert not (user.state / "runs/2").exists()


def test_pictures_that_are_taken_again_have_todays_packages_and_hosts(user, tmp_path):
    user.commit({".gitignore": "node_modules\n", "package.json": "{}"})
    give_browser(user)
    app = "cat node_modules/a/index.js && curl -s https://shop.test/said; exit 3"
    user.run("true", options=["--check", "true", "--preview", "exit 2"])
    assert "No such file" in user.fanlane("preview", "last", "--preview", app, "--page", "/, /cart")
    user.write({"node_modules/a/index.js": "installed since\n"})
    with shop(user, tmp_path) as requests:
        assert "installed since" in user.fanlane("preview", "last", "--again")
    assert requests == [("GET", "/said", "")]

    user.fanlane("again", "last")
    assert [each["path"] for each in user.fanlane("compare", "last", "--json")["previews"]["pages"]] == ["/", "/cart"]


def test_a_setup_that_failed_is_not_run_again_for_pictures(user, received):
    user.commit({"index.html": PAGE})
    options = ["--setup", "curl -s https://shop.test/; exit 1", "--preview", "true"]
    user.run("true", options=options, status=1)
    assert len(received) == 1
    assert "the setup exited with status 1" in user.fanlane("preview", "last").lower()
