"""Repositories that keep their objects or their refs in another way."""

import pytest


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clone_runs_with_a_note_whose_advice_brings_the_history(site, kind):
    site.project("commit first; echo four >> notes.txt; commit second; git config uploadpack.allowFilter true")
    site.sh(f"git clone -q --filter={kind} file://$PWD ../partial")
    site.start = site.user / "partial"
    lane = site.lane()
    (note,) = lane.snapshot.notes
    assert "partial clone" in note
    assert lane.run("git log --format=%s; git status --short") == "second\nfirst\n"
    assert lane.attempt("git blame notes.txt")[0] != 0

    site.sh(note.partition("run in it: ")[2])
    lane = site.lane()
    assert lane.snapshot.notes == ()
    assert "+one" in lane.run("git blame notes.txt; git log -p")


def test_a_cherry_pick_under_way_in_a_reftable_repository_can_be_finished_in_the_lane(site, tools, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
    monkeypatch.setenv("PATH", str(tools / "git/bin"), prepend=":")
    site.project("""
        commit start; git switch -qc other; echo theirs > notes.txt; commit picked
        git switch -q main; echo ours > notes.txt; commit ours
    """)
    site.sh("git cherry-pick other || test -d .git/reftable -a ! -e .git/CHERRY_PICK_HEAD")
    finish = "echo both > notes.txt; git add -u; GIT_EDITOR=true git cherry-pick --continue >/dev/null"
    assert site.lane().run(f"{finish}; git log -1 --format='%s by %an'") == "picked by u\n"
