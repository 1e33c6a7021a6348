"""Making a lane's folder anew on a later snapshot."""

from dataclasses import replace

import pytest

from fanlane.workspace.lane.moving import move_lane

PROJECT = """
    printf 'node_modules/\\ntarget/\\n*.log\\n.venv/\\n' > .gitignore; mkdir -p node_modules/old target gone
    touch Cargo.toml gone/file target/built; seq 200 | (cd node_modules/old; xargs touch); commit start
"""
WORK = """
    echo work > notes.txt; echo new > forced.log; git add -f forced.log; echo own | tee own.log > gone/own.log
    mkdir node_modules/new; echo 1 > node_modules/new/index.js; rm node_modules/old/1; echo stale > target/built
    mkdir .venv; echo home = x > .venv/pyvenv.cfg; ln -s {outside} out.log; echo lanes > taken.log
"""


@pytest.mark.parametrize("method", ["overlay", "copy", "layered"])
def test_work_and_packages_come_along_and_no_stale_build(site, method):
    lane = site.project(PROJECT).lane(method=method)
    (outside := site.folder / "outside").mkdir()
    lane.run(WORK.format(outside=outside))
    site.sh("git rm -qr gone; mkdir out.log; echo mine | tee taken.log > out.log/x; git add -f *.log; commit later")
    moved = replace(lane, snapshot=site.snapshot(), folder=site.folder / "state/moved", method="overlay")
    changes = lane.collect().changes
    move_lane(
        lane.snapshot,
        lane.folder,
        moved.snapshot,
        moved.folder,
        changes,
        site.blobs,
        None,
        unsettled=(),
        is_marked=False,
    )

    assert moved.changed() == {"notes.txt": "work\n", "forced.log": "new\n"}
    kept = "cat own.log node_modules/new/index.js .venv/pyvenv.cfg taken.log out.log/x target/built; ls gone"
    assert moved.run(kept) == "own\n1\nhome = x\nmine\nmine\nown.log\n"
    moved.run("[ ! -e node_modules/old/1 ]; [ -e node_modules/old/2 ]; [ own.log -ot Cargo.toml ]")
    assert moved.run("git log -1 --format=%s") == "later\n"
    assert not any(outside.iterdir())
