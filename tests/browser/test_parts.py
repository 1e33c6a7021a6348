"""Finding the browser's parts, and what a user without them is told."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from fanlane.browser import parts
from fanlane.model.errors import FanlaneError
from fanlane.runner.browsing import where_it_runs
from fanlane.service.admin.browser import browser_state
from fanlane.service.start.browser import check_browser
from fanlane_providers.api import Authority, Bind, Overlay, Probe
from tests.support import image
from tests.support.browser import give_browser


def test_the_tests_have_the_packages_that_users_get():
    assert json.loads(Path("tools/browser/package.json").read_text())["dependencies"] == parts.PACKAGES


def test_without_the_packages_a_run_is_refused_and_doctor_names_the_fix(user):
    user.commit({"f": "f\n"})
    fix = "fanlane agents install browser"
    assert fix in user.fanlane("run", "look", "--command", "true", "--browser", status=1)
    published = user.fanlane("run", "look", "--command", "true", "--browser", "--publish", "19222", status=2)
    assert "controls the lane's browser" in published
    assert not list(user.state.glob("runs/*"))
    found = user.fanlane("doctor", "--provider", "bubblewrap", "--json")["browser"]
    assert not found["usable"] and fix in found["fixes"][0]


def test_an_image_without_the_programs_is_refused(user):
    user.commit({"f": "f\n"})
    give_browser(user)
    options = ("--provider", "podman", "--image", image.build(env=user.env, more=["certutil"]))
    said = user.fanlane("run", "look", "--command", "true", "--browser", *options, status=1)
    assert "has no chromium, Xvnc, node," in " ".join(said.split())


def test_a_mac_is_refused_before_any_part_is_looked_for(monkeypatch):
    for module in ("admin", "start"):
        monkeypatch.setattr(f"fanlane.service.{module}.browser.sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(FanlaneError, match="on a Mac cannot have a browser"):
        check_browser(None, (), None)
    assert not browser_state(None).usable


def test_chrome_is_found_beside_its_launcher_and_a_snap_is_named(tmp_path, monkeypatch):
    def program(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o755)
        return path

    monkeypatch.setattr(parts, "_CHROMIUMS", ())
    monkeypatch.setattr(parts, "_SNAP", program(tmp_path / "bin/chromium"))
    environ = {"PATH": str(tmp_path / "bin")}
    with pytest.raises(FanlaneError, match=r"needs Chromium\. .* is a snap.* Google Chrome"):
        parts.find_programs(environ, tmp_path)

    (tmp_path / "bin/google-chrome").symlink_to(program(tmp_path / "opt/chrome/google-chrome"))
    (tmp_path / "opt/chrome/resources.pak").touch()
    chrome = program(tmp_path / "opt/chrome/chrome")
    found = parts.Parts(*parts.find_programs(environ, tmp_path), "node", tmp_path)
    assert found.chromium == str(chrome) and Bind(chrome.parent, chrome.parent) in found.mounts


def test_the_card_says_what_a_vm_shares():
    def card(*mounts):
        return where_it_runs(replace(machine, mounts=mounts), Probe(True, ""), project)

    project, state = Path("/home/u/app"), Path("/state")
    machine = Authority("msb 1", "hardware VM", "", "", "", (), {}, ())
    copy, packages = Bind(state, project, writable=True), project / "node_modules"
    assert "Your project's folder is not shared. The copy" in card(copy)
    assert "but for node_modules, which it cannot write" in card(copy, Overlay(packages, packages, state, state))
    assert card(Bind(project, project, writable=True)).endswith("Your project's folder is shared with it")


def test_other_runs_load_nothing_of_the_browser():
    modules = "fanlane.cli.app, fanlane.lsp.commands, fanlane.service.start.starting, fanlane.runner.drive"
    script = f"import sys, {modules}; print([name for name in sys.modules if name.startswith('fanlane.browser')])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
