"""Telling a lane's own work from the user's, in repositories of several kinds."""

import pytest

from fanlane.model.files import blob_id
from fanlane.review.cut import cut
from fanlane.review.lines import TEXT_LIMIT
from fanlane.workspace.diff.committed import find_committed
from tests.workspace.site import BOTH_METHODS, contents, untouched

EDITED = "seq 30 > f; commit start; sed -i '10a my day' f"


def offered(lane, script):
    lane.run(script)
    changes = lane.collect().changes
    return cut(changes, lane.site.blobs, committed=find_committed(lane.snapshot, lane.folder, changes, TEXT_LIMIT))


def held(found):
    return {(hunk.path, "reverts-yours" in hunk.flags) for hunk in found.hunks}


def accepted(site, found):
    return {path: content.decode() for path, (_, content) in site.applied(contents(site.root), found.changes).items()}


@pytest.mark.parametrize(
    "script",
    [
        "sed -i 's/my day/better/' f",
        "git stash -uq; git stash pop -q; sed -i 's/my day/better/' f",
        "mv draft final",
        "sed -i /bug/d draft",
    ],
)
def test_work_on_my_uncommitted_files_is_no_revert(site, script):
    found = offered(site.project(f"{EDITED}; printf 'one\\nbug\\nthree\\n' > draft").lane(), script)
    assert found.hunks and not found.reverts


@pytest.mark.parametrize("mine", ["echo mine > pkg/module.py", "echo mine >> f"])
def test_a_look_alike_of_a_wiped_file_is_no_move(site, mine):
    site.project(f"seq 3 > f; commit start; mkdir pkg; touch pkg/__init__.py; {mine}")
    found = offered(site.lane(), "git stash -uq; mkdir tests; touch tests/__init__.py")
    assert [change.path for change in found.changes] == ["tests/__init__.py"]


def test_lanes_of_one_snapshot_are_each_judged_on_their_own(site):
    snapshot = site.project(f"seq 3 > clean; {EDITED}").snapshot()
    before = untouched(snapshot.location / "git")
    assert held(offered(site.lane(snapshot), "echo 4 >> clean; echo 31 >> f")) == {("clean", False), ("f", False)}
    assert held(offered(site.lane(snapshot), "git checkout -q f; echo 5 >> clean")) == {("clean", False), ("f", True)}
    assert untouched(snapshot.location / "git") == before


def test_an_unsaved_buffer_is_my_work_too(site):
    snapshot = site.project("seq 3 > f; commit start").snapshot(buffers={"f": b"1\ntyped\n2\n3\n"})
    found = offered(site.lane(snapshot), "git checkout -q .; echo fix >> f")
    assert site.blobs.read(found.changes[0].new.oid) == b"1\ntyped\n2\n3\nfix\n" and len(found.reverts) == 1


def test_an_edit_to_a_file_that_i_renamed_goes_in_under_my_name(site):
    site.project("seq 9 > old; commit start; git mv old new; echo mine >> new")
    files = accepted(site, offered(site.lane(), "git reset -q --hard; sed -i s/3/fixed/ old"))
    assert files["new"] == site.sh("sed s/3/fixed/ new") and "old" not in files


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_an_edit_that_cannot_be_separated_from_a_revert_is_held_with_it(site, method):
    site.project("seq 9 > f; commit start; sed -i 's/5/my\\nday/' f")
    found = offered(site.lane(method=method), "git checkout -q f; sed -i s/5/fixed/ f")
    assert held(found) == {("f", True)} and len(found.mixed_reverts) == 1


def test_a_mass_of_reverts_is_folded_apart_from_the_lanes_own_deletions(site):
    site.project("mkdir data; echo t > data/tracked; commit start; for n in $(seq 520); do echo $n > data/$n; done")
    assert held(offered(site.lane(), "rm -r data")) == {("data/", True), ("data/tracked", False)}


@pytest.mark.parametrize(
    "shape",
    [
        pytest.param("rm -rf .git; git init -q --object-format=sha256; commit start", id="sha256"),
        pytest.param("git config core.autocrlf true; commit start; rm sub/f; git checkout -q sub/f", id="autocrlf"),
        pytest.param("commit start; git update-index --split-index", id="split index"),
        pytest.param("(cd sub; git init -q; commit start); commit start", id="submodule"),
        pytest.param("rm -rf .git; git init -q; git add -A", id="no commit"),
    ],
)
def test_in_other_kinds_of_repository(site, shape):
    site.project(f"mkdir sub; seq 30 > sub/f; {shape}; sed -i 's/^10/my day/' sub/f")
    found = offered(site.lane(), "cd sub; git checkout -q f; sed -i s/^11/fixed/ f")
    assert accepted(site, found)["sub/f"] == contents(site.root)["sub/f"][1].decode().replace("11", "fixed")


def test_what_i_took_out_of_a_committed_file_is_not_stored(site):
    site.project("echo hunter2 > f; commit start; echo removed > f")
    offered(site.lane(), "echo more >> f")
    stored = {each.parent.name + each.name for each in site.folder.glob("objects/??/*")}
    assert blob_id(b"removed\n") in stored and blob_id(b"hunter2\n") not in stored


@pytest.mark.parametrize(
    ("script", "is_offered"),
    [("rm vault; git checkout -q vault", False), ("git checkout -q HEAD~ vault", False), ("echo more >> vault", True)],
)
def test_the_stored_form_of_a_filtered_file_is_not_offered(site, script, is_offered):
    site.project("""
        git config filter.crypt.clean 'printf U2FsdGVk; tr a-z n-za-m'; echo 'vault filter=crypt' > .gitattributes
        echo old > vault; commit old; echo plain > vault; commit new
    """)
    found = offered(site.lane(), script)
    assert held(found) == ({("vault", False)} if is_offered else set())
    assert ("as git's filter stores it" in str(found.notes)) != is_offered
