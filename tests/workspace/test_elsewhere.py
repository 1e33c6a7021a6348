"""Work that a lane holds outside its diff."""

import re

import pytest

from fanlane.workspace.diff.git_work import find_git_work
from tests.workspace.site import BOTH_METHODS

PROJECT = """
    mkdir src vendor; echo x | tee f g src/h > vendor/old; printf 'out/\\nvendor/\\n' > .gitignore; commit start
    git branch theirs HEAD; echo staged > g; git add g; echo mine > g; echo draft > untracked; echo A=1 > .env
"""
FIX = "echo paid > f"
ON_A_BRANCH = "git checkout -qb fix; {}; git commit -qm work {}; git checkout -q -"


def elsewhere(lane, script):
    lane.run(script)
    collected = lane.collect()
    own = [each for each in collected.changes if each.path not in ("g", "untracked")]
    found = find_git_work(lane.snapshot, lane.folder, collected, own, lane.site.blobs)
    return re.sub(r"\b[0-9a-f]{8}\b", "ID", "; ".join(found))


WORK = {
    ON_A_BRANCH.format(FIX, "f"): "the branch fix (f)",
    ON_A_BRANCH.format(FIX, "f") + "; echo other > f": "the branch fix (f)",
    ON_A_BRANCH.format("git rm -q src/h", "src/h"): "the branch fix (src/h)",
    ON_A_BRANCH.format("chmod +x f", "f"): "the branch fix (f)",
    ON_A_BRANCH.format(FIX, "f") + "; git pack-refs --all": "the branch fix (f)",
    ON_A_BRANCH.format(FIX, "f") + "; git branch -qD fix": "the commit ID (f)",
    ON_A_BRANCH.format(FIX, "f") + "; git repack -qdl": "the branch fix (could not be read)",
    f"git checkout -q --detach; {FIX}; git commit -qm work f; git checkout -q -; echo y > f": "the commit ID (f)",
    f"{FIX}; git commit -qm work f; git tag -am v v; git reset -q --keep HEAD~": "the tag v (f)",
    f"{FIX}; git commit -qm work f; git reset -q --keep HEAD~; touch new": "the commit ID (f)",
    f"{FIX}; git commit -qm work f; echo x > f": "its last commit (f)",
    f"{FIX}; git commit -qm work f; echo x > f; git commit -qm back f": "the commit ID (f)",
    f"{FIX}; git stash -q; echo new > src/new; git stash -uq": "stash@{0} (src/new); stash@{1} (f)",
    f"{FIX}; git add f; echo x > f": "its index (f)",
    "echo paid > vendor/new; git add -f vendor/new": "its index (vendor/new)",
    f"git worktree add -q out/w; cd out/w; {FIX}; echo 1 > new": "the worktree out/w (f, new)",
    f"git worktree add -q --detach out/w; cd out/w; {FIX}; git commit -qam work": "the commit ID (f)",
    "echo paid > .env": "files that could not be offered (.env)",
    "git worktree add -q /tmp/w": "the worktree /tmp/w (not examined)",
    f"git clone -qs . out/c; cd out/c; {FIX}": "the repository in out/c (f)",
    f"git clone -qs . out; cd out; {FIX}; git -c user.name=a -c user.email= commit -am w": "its last commit of out (f)",
}
NO_WORK = [
    "git status -s; git checkout -qb empty; git checkout -q theirs; git tag here",
    "git add -A; git commit -qm 'only what the user had'",
    "git stash -uq",
    f"git stash -uq; {FIX}",
    f"{FIX}; git stash -uq; git stash apply -q",
    f"{FIX}; git commit -qam 1; echo 2 >> f; git commit -qa --amend -m 2; echo 3 >> f; git add f; echo 4 >> f",
    ON_A_BRANCH.format(FIX, "f") + "; git stash -q; git merge -q fix; echo more >> f",
    f"{FIX}; git commit -qm work f; git repack -qdl",
    "git worktree add -q out/w; git clone -qs . out/c",
    "mkdir out; echo paid > out/forced; git add -f out/forced; git commit -qm forced",
]


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_work_is_found_wherever_it_is(site, method):
    snapshot = site.project(PROJECT).snapshot()
    scripts = list(WORK)[:: 1 if method == "overlay" else 4]
    found = {script: elsewhere(site.lane(snapshot, method), script) for script in scripts}
    assert found == {script: WORK[script] for script in scripts}


def test_what_the_user_or_the_diff_has_is_no_other_work(site):
    snapshot = site.project(PROJECT).snapshot()
    assert {script: found for script in NO_WORK if (found := elsewhere(site.lane(snapshot), script))} == {}


def test_in_a_nested_repository_with_longer_ids_and_other_line_endings(site):
    site.project("""
        git init -q --object-format=sha256 in; cd in; git config core.autocrlf true
        printf 'x\\r\\n' | tee f > g; commit start; printf 'mine\\r\\n' > g
    """)
    assert elsewhere(site.lane(), f"cd in; {FIX}; git stash -q") == "stash@{0} of in (f)"


def test_in_a_project_without_git(site):
    site.start.mkdir()
    site.sh("echo x > f")
    start = "git init -q; git config user.name a; git config user.email a@b; git add -A; git commit -qm start"
    assert elsewhere(site.lane(), f"{start}; {FIX}; git stash -q") == "stash@{0} (f)"


def test_damage_is_doubt_and_nothing_of_the_lanes_runs(site):
    snapshot, ran = site.project(PROJECT).snapshot(), site.folder / "ran"
    branch = ON_A_BRANCH.format(FIX, "f") + "; o=.git/objects/$(git rev-parse fix | sed 's,..,&/,')"
    for damage in ("rm -f $o; echo junk > $o", "rm -f $o; mkfifo $o", "mv $o .git/moved; ln -s ../../moved $o"):
        script = f"{branch}; git config core.fsmonitor 'touch {ran}'; {damage}"
        assert elsewhere(site.lane(snapshot), script) == "the branch fix (could not be read)"
    assert not ran.exists()
    moved = f"{branch}; mv .git/refs .git/moved; ln -s moved .git/refs"
    assert ".git (could not be read)" in elsewhere(site.lane(snapshot, "copy"), moved)
