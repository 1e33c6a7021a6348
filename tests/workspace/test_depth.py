"""Folders that are nested deeper than Python recurses. The work is counted in folders opened and processes started."""

import os
import subprocess
from collections import Counter

import pytest

from fanlane.keep.planning import plan_steps
from fanlane.keep.worktree import Worktree

DEPTH = 1100
DEEP = "d/" * DEPTH


def test_the_work_grows_with_the_depth(site, monkeypatch):
    site.project(f"mkdir -p {DEEP}; echo old > {DEEP}f")
    calls = Counter()

    def counting(real):
        return lambda *arguments, **options: calls.update([real.__name__]) or real(*arguments, **options)

    monkeypatch.setattr(os, "open", counting(os.open))
    monkeypatch.setattr(subprocess, "Popen", counting(subprocess.Popen))

    lane = site.lane(method="copy")
    files = lane.prepare().mounts[0].source
    subprocess.run(["sh", "-ec", f"echo new > {DEEP}f; mkdir -p e/{DEEP}; echo new > e/{DEEP}g"], cwd=files, check=True)
    changes = lane.collect().changes
    assert [change.path for change in changes] == [f"{DEEP}f", f"e/{DEEP}g"]
    assert len(plan_steps(Worktree(site.root), changes, None, {})) == DEPTH + 3
    assert calls["open"] < 50 * DEPTH and calls["Popen"] < 100


@pytest.mark.parametrize("method", ["overlay", "copy"])
def test_rules_far_down_hold_though_git_is_asked_ahead(site, method):
    near, far = "d/" * 20, "d/" * 25
    script = f"mkdir -p {far}out/x; printf 'out/\\n*.log\\n' > {near}.gitignore; cd {far}; touch a.log b out/x/c"
    lane = site.project(f"mkdir mine; cd mine; {script}").lane(method=method)
    assert sorted(lane.run("find mine -type f").split()) == [f"mine/{near}.gitignore", f"mine/{far}b"]
    lane.run(script)
    assert [change.path for change in lane.collect().changes] == [f"{near}.gitignore", f"{far}b"]
