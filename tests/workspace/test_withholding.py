"""Guarded keys and untracked secrets stay out of a snapshot, and what stays out comes to no harm."""

import random
import string

import pytest

from fanlane.model.keys import known_keys
from fanlane.screening import secret_files
from fanlane.screening.secret_files import is_untracked_secret
from fanlane.workspace.diff.project_diff import changes_since
from fanlane.workspace.git import reachable
from tests.support.keys import KEY, KEYS, READ_EVERYTHING, holding
from tests.workspace.site import BOTH_METHODS, untouched

RANDOM = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=64))
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n-----END PRIVATE KEY-----\n"
EVERYWHERE = f"""
    printf 'ignored\\nnode_modules\\n' > .gitignore; mkdir -p node_modules/a conf
    echo {KEY} > tracked; git add .; git commit -qm 'Use {KEY}'
    for file in untracked ignored node_modules/a/settings conf/keyed; do echo {KEY} > $file; done
    ln -s {KEY} link; printf {KEY} | iconv -t utf-16 > wide; echo fine > node_modules/a/code
    (head -c 1048570 /dev/zero; echo {KEY}) > large
    git config http.extraHeader {KEY}; echo '# {KEY}' >> .git/info/attributes
"""


@pytest.mark.parametrize("method", [*BOTH_METHODS, "direct"])
def test_a_key_reaches_no_lane_and_is_not_stored(site, method):
    site.project(EVERYWHERE)
    before = untouched(site.user)
    snapshot = site.snapshot(keys=KEYS, include=["ignored"], direct=method == "direct")
    assert snapshot.keyed == (
        *("conf/keyed", "ignored", "large", "link", "node_modules/a/settings", "tracked", "untracked", "wide"),
    )
    lane = site.lane(snapshot, method)
    assert lane.run(f"{READ_EVERYTHING}; cat node_modules/a/code; git log -1 --format=%s") == (
        "fine\nUse withheld-vendor-key\n"
    )
    assert (lane.changed(), holding(site.folder / "state"), untouched(site.user)) == ({}, [], before)


def test_without_a_guarded_key_the_same_files_come_in(site):
    assert site.project(EVERYWHERE).lane().run(READ_EVERYTHING).count(KEY) >= 7
    assert any(name.endswith(".pack") for name in holding(site.home))
    later = site.snapshot(keys=KEYS)
    assert site.lane(later).run(READ_EVERYTHING) == ""


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_what_a_lane_puts_in_place_of_a_withheld_file_is_not_offered(site, method):
    lane = site.lane(site.project(EVERYWHERE + "echo A=1 > .env").snapshot(keys=KEYS), method)
    lane.run("git reset -q --hard; git commit -qm a --allow-empty; echo B=2 > .env; rm -r conf; touch conf new")
    assert lane.changed() == {"new": ""}
    assert "lanes do not get, so not offered: .env, conf, tracked." in lane.notes()


def test_a_key_in_a_buffer_or_typed_in_later_stays_out(site):
    typed = {"notes.txt": KEY.encode(), "new": KEY.encode(), ".env": b"A=1\n", "fine": b"typed\n"}
    snapshot = site.project().snapshot(keys=KEYS, buffers=typed)
    assert snapshot.unsaved == ("fine",) and ".env, new, notes.txt" in snapshot.notes[-1]
    site.sh(f"echo {KEY} >> notes.txt; echo A=1 > prod.env; echo other > other")
    changes = changes_since(snapshot, site.folder / "scratch", typed, site.blobs, KEYS)
    assert [change.path for change in changes] == ["other"]
    assert site.snapshot(keys=KEYS).keyed == ("notes.txt",)
    assert holding(site.home) == holding(site.folder / "objects") == []


def test_a_commit_that_holds_a_key_is_checked_out_without_it(site):
    site.project(f"echo {KEY} > old; git add .; git commit -qm a; git rm -q old; git commit -qm b")
    snapshot = site.snapshot(keys=KEYS, revision="HEAD~")
    assert (snapshot.keyed, site.lane(snapshot).run(READ_EVERYTHING), holding(site.home)) == (("old",), "", [])


TWENTY_COMMITS = "for each in $(seq 20); do echo $each > count; git add .; git commit -qm $each; done\n"


@pytest.mark.parametrize("packing", ["true", "git gc -q", "git gc -q; git repack -qadk"])
@pytest.mark.parametrize(("most_objects", "commits"), [(30_000, "21"), (30, "11")])
def test_a_lane_has_the_history_of_branches_and_not_of_stashes(site, monkeypatch, packing, most_objects, commits):
    site.project(f"""
        {TWENTY_COMMITS}
        git switch -qc kept; echo kept horse > a; git add a; git commit -qm kept
        git switch -qc gone; echo gone horse > a; git commit -qam gone; git switch -q -; git branch -qD gone
        echo stashed horse > b; git stash -qu
        echo unstaged horse > c; git add c; git rm -qf c; echo staged horse > d; git add d; rm d; {packing}
    """)
    monkeypatch.setattr(reachable, "MOST_OBJECTS", most_objects)
    seen = site.lane().run(f"{READ_EVERYTHING}; git log --oneline kept | wc -l")
    assert sorted(seen.splitlines()) == ["./a:kept horse", commits, "kept horse", "staged horse"]


def test_a_branch_that_is_deleted_after_one_run_is_gone_from_the_next(site):
    site.project("""
        git add .; git commit -qm start
        git switch -qc gone; echo gone horse > a; git add a; git commit -qm gone; git switch -q -; git gc -q
    """)
    assert site.lane().run(READ_EVERYTHING) == "gone horse\n"
    site.sh("git branch -qD gone")
    assert site.lane().run(READ_EVERYTHING) == ""


@pytest.mark.parametrize(("bound", "value"), [("MOST_COMMITS", 10), ("MOST_OBJECTS", 30), ("MOST_BYTES", 2000)])
def test_a_long_history_is_cut_like_a_shallow_clone_and_holds_no_key(site, monkeypatch, bound, value):
    site.project(f"""
        echo {KEY} > old; git add .; GIT_COMMITTER_DATE=2001-01-01T00:00:00 git commit -qm old
        git tag -am old v1; git branch stale; git rm -q old
        {TWENTY_COMMITS}
        echo {KEY} > recent; git add .; git commit -qm recent; git rm -q recent; git commit -qm last
        git tag -am new v2; git gc -q
    """)
    monkeypatch.setattr(reachable, bound, value)
    lane = site.lane(site.snapshot(keys=KEYS))
    script = "git rev-parse --is-shallow-repository; git tag; git branch -l stale; git describe; git show HEAD~:recent"
    assert lane.run(f"{READ_EVERYTHING}; {script}").split() == ["true", "v2", "v2", "withheld-vendor-key"]
    assert "+20" in lane.run("git commit -qm more --allow-empty; git log -p --all; git blame count")
    assert holding(site.home) == []


def test_a_cut_history_grows_with_new_commits_and_follows_a_checkout(site, monkeypatch):
    monkeypatch.setattr(reachable, "MOST_OBJECTS", 30)
    monkeypatch.setattr(reachable, "_HEAD_START", 3)
    first = site.project(TWENTY_COMMITS).snapshot()
    site.sh("echo 21 > count; git commit -qam 21")
    second = site.snapshot()
    packs = [{file.stat().st_ino for file in each.location.glob("history/0/pack/*.pack")} for each in (first, second)]
    assert packs[0] < packs[1]
    assert site.lane(second).run("git fsck; git log --format=%s").split() == [str(n) for n in range(21, 9, -1)]
    site.sh("git switch -q --detach HEAD~17")
    assert site.lane().run("git fsck; git log --format=%s").split() == ["4", "3", "2", "1"]


def test_a_merge_of_an_old_branch_does_not_end_the_history(site, monkeypatch):
    monkeypatch.setattr(reachable, "MOST_OBJECTS", 30)
    site.project(f"""
        git add .; git commit -qm start; git switch -qc side; touch side; git add .
        GIT_COMMITTER_DATE=2001-01-01T00:00:00 git commit -qm side; git switch -q -
        {TWENTY_COMMITS}
        git merge -q --no-edit side; git branch -qd side
    """)
    assert site.lane().run("git fsck; git log -1 --format=%s HEAD~5; git log -1 --format=%s HEAD^2") == "16\nside\n"


def test_a_merge_of_a_branch_that_an_earlier_run_left_out_does_not_end_the_history(site, monkeypatch):
    monkeypatch.setattr(reachable, "MOST_OBJECTS", 30)
    monkeypatch.setattr(reachable, "_HEAD_START", 3)
    first = site.project(f"""
        git add .; GIT_COMMITTER_DATE=2000-01-01T00:00:00 git commit -qm start; git switch -qc side; touch side
        git add .; GIT_COMMITTER_DATE=2001-01-01T00:00:00 git commit -qm side; git switch -q -
        {TWENTY_COMMITS}
    """).snapshot()
    assert site.lane(first).run("git branch -l side") == ""
    site.sh("git merge -q --no-edit side")
    assert site.lane().run("git fsck; git log -1 --format=%s HEAD~5; git log -1 --format=%s HEAD^2") == "16\nside\n"


def test_a_lane_keeps_its_history_when_the_user_prunes_theirs(site):
    lane = site.project("git add .; git commit -qm start").lane()
    site.sh("rm -rf .git")
    assert lane.run("git log --format=%s; git show HEAD:notes.txt") == "start\none\ntwo\nthree\n"


@pytest.mark.parametrize("searched", [2000, 0])
def test_untracked_secrets_count_as_ignored(site, monkeypatch, searched):
    monkeypatch.setattr(secret_files, "_MOST_FILES", searched)
    site.project("echo A=1 > tracked.env; git add .; echo A=1 | tee .env > chosen.env; echo 'a = 1' > new.py")
    (site.root / "deploy").write_text(PRIVATE_KEY)
    snapshot = site.snapshot(include=["chosen.env"])
    assert (snapshot.ignored, snapshot.included) == ((".env", "deploy"), ("chosen.env",))
    assert site.lane(snapshot).run("ls -A").split() == [".git", "chosen.env", "new.py", "notes.txt", "tracked.env"]


@pytest.mark.parametrize(
    ("path", "text", "is_secret"),
    [
        ("id_rsa", PRIVATE_KEY, True),
        ("tests/server.key", PRIVATE_KEY, True),
        ("local_settings.py", "DB_PASSWORD = 'swordfish'", True),
        ("notes.md", f"ghp_{RANDOM[:36]}", True),
        (".npmrc", f"//host/:_authToken={RANDOM}", True),
        (".npmrc", "save-exact=true", False),
        (".env.example", "API_KEY=your-key-here", False),
        ("ca.pem", f"-----BEGIN CERTIFICATE-----\n{RANDOM}", False),
        ("src/LocalConfig.java", "class LocalConfig {}", False),
        ("res/credentials_form.xml", "<form/>", False),
        ("bin/secrets", "#!/bin/sh\nvault read $1", False),
        ("login.py", "user = make(password='hunter22')", False),
        ("tests/test_login.py", f"TOKEN = 'ghp_{RANDOM[:36]}'", False),
    ],
)
def test_new_work_is_not_taken_for_a_secret(path, text, is_secret):
    assert is_untracked_secret(path, text.encode()) == is_secret


@pytest.mark.parametrize("value", ["", "ollama", "lm-studio", "not-needed", "your-api-key", "development"])
def test_a_word_that_stands_in_for_a_key_keeps_no_file_out(value):
    assert known_keys([(value, "a"), (f" {KEY}\n", "b")]).names == {KEY: "b"}
