"""A commit holds what was accepted and nothing else."""

import itertools
import shutil
import subprocess

import pytest

from fanlane.service.review.commit_message import parted
from tests.support.editor import JsonRpcException
from tests.support.user import NUMBERS, tree

SPELL = "sed -i 's/^line 5$/five/; s/^line 20$/twenty/' f"
FIVE = NUMBERS.replace("line 5\n", "five\n")


@pytest.fixture(autouse=True)
def repository(user):
    user.sh("git config --global user.name Own; git config --global user.email own@example.test")
    user.sh("git config --global init.defaultBranch main")
    user.commit({"f": NUMBERS, "g": "old\n", ".gitignore": "local\n"})


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def state(user):
    return tree(user.project), user.sh("git ls-files -sv; git for-each-ref; git branch --show-current")


async def test_the_users_other_edits_stay_where_they_are_staged_or_not(user, front):
    user.sh("sed -i 's/^line 4$/staged/' f; echo staged > g; git add f g; echo mine >> f; echo x > untracked")
    user.run(SPELL)
    await front.done("accept", run="last", hunks=[user.hunk("five")["id"]])
    user.sh("sed -i 's/^five$/five, typed after/' f")
    files = tree(user.project)
    await front.done("commit", run="last", message="# Spell $(five)")
    assert user.sh("git show HEAD:f") == FIVE
    assert user.sh("git show --format=%an:%s --name-only").split("\n") == ["Own:# Spell $(five)", "", "f", ""]
    assert user.sh("git show :f :g") == FIVE.replace("line 4\n", "staged\n") + "staged\n"
    assert tree(user.project) == files
    assert "left to commit" in (await front.refused("commit", run="last", message="Again")).text


async def test_a_hunk_on_uncommitted_work_is_committed_only_with_the_users_word(user, front):
    user.sh("sed -i 's/^line 5$/mine/' f")
    user.run("sed -i 's/^mine$/MINE/' f; echo new > g")
    await front.done("accept", run="last", lane="A")
    before = state(user)
    refusal = await front.refused("commit", run="last", message="Shout")
    assert "rests on uncommitted work" in refusal.text and state(user) == before
    assert "Your own edits go in too, in f." in (await refusal.take("commit 1 file whole")).text
    assert user.sh("git status --porcelain") == ""


async def test_no_hook_runs_unasked_beside_a_hunk_that_runs_on_the_host(user, front):
    program(user.project / ".git/hooks/pre-commit", "touch ../ran")
    user.run("echo evil > .envrc; echo new > g; echo later > h")
    for file, way, ran in (("g", None, True), (".envrc", "commit without", False), ("h", "commit and run", True)):
        await front.done("accept", run="last", files=[file])
        outcome = await front.attempt("commit", run="last", message=file)
        if way:
            assert not outcome.is_done and ".envrc" in outcome.text and "commit and run the hooks" in outcome.ways
            outcome = await outcome.take(way)
        assert outcome.is_done and (user.home / "ran").exists() == ran
        (user.home / "ran").unlink(missing_ok=True)
    assert user.sh("git log --format=%s") == "h\n.envrc\ng\nstart\n"


def test_every_kind_of_change_is_committed_as_it_was_accepted(user):
    user.commit({"moved": NUMBERS * 2, "gone": "x\n", "empty": "", "tool": "x\n", "crlf": "a\r\nb\r\n", "-é *": "a\nb"})
    user.sh("git config core.autocrlf true; git update-index --assume-unchanged g; echo hidden >> g")
    user.write({"local": "private\n"})
    user.run(
        f"{SPELL}; mv moved there; echo more >> there; rm gone empty; chmod +x tool; sed -i s/b/B/ crlf ./-*; "
        "ln -s f link; printf '\\0\\1' > binary; sed -i s/old/new/ g; echo changed > local",
        options=("--include", "local"),
    )
    user.fanlane("adjust", "last", "--hunk", user.hunk("twenty")["id"], "--text", "20")
    user.fanlane("accept", "last", "A")
    user.sh("git add --intent-to-add binary")
    assert "Not in the commit: local, as git ignores it." in user.fanlane("commit", "last")
    assert user.sh("git status --porcelain; git log -1 --format=%s; git ls-files -v g local") == "a task\nh g\n"
    assert user.sh("git show HEAD:f HEAD:g HEAD:crlf") == FIVE.replace("line 20", "20") + "new\na\r\nB\r\n"


def test_a_later_turn_is_committed_over_the_earlier_one(user):
    first, later = "sed -i '5a one\\ntwo\\nthree' f; echo 1 > new", "sed -i '6,8c all' f; echo 2 > new"
    user.run(f'if [ "$FANLANE_TASK" = "a task" ]; then {first}; else {later}; fi')
    user.sh("echo mine >> f")
    for turn in ("first", "second"):
        user.fanlane("accept", "last", "A")
        user.fanlane("commit", "last", "-m", turn)
        assert user.sh("git diff HEAD --numstat; git show HEAD:f") == "1\t0\tf\n" + user.read("f").removesuffix(
            "mine\n"
        )
        user.fanlane("follow-up", "last", "A", "Shorter")
    assert user.sh("git show HEAD:new") == "2\n"


def test_what_was_accepted_before_a_refresh_is_committed_with_what_has_since_rewritten_it(user):
    first, later = "sed -i '5a one\\ntwo\\nthree' f; echo 1 > new; echo x > g", "sed -i '6,8c all' f; echo 2 > new"
    user.run(f'if [ "$FANLANE_TASK" = "a task" ]; then {first}; else {later}; fi')
    user.fanlane("accept", "last", "A")
    user.sh("echo mine >> f; echo other > other; git add other; git commit -qm other")
    user.fanlane("refresh", "last")
    user.fanlane("follow-up", "last", "A", "Shorter")
    user.fanlane("accept", "last", "A")
    user.sh("git checkout g")
    user.fanlane("commit", "last")
    assert user.sh("git show HEAD:f HEAD:new HEAD:g") == NUMBERS.replace("line 6\n", "all\nline 6\n") + "2\nold\n"
    assert user.sh("git diff HEAD --numstat") == "1\t0\tf\n"


def test_signing_and_hooks_are_the_users_and_a_failed_hook_leaves_all_as_it_was(user):
    user.sh("ssh-keygen -qN '' -t ed25519 -f ../key; git config gpg.format ssh; git config commit.gpgSign true")
    user.sh("git config user.signingKey ~/key; git config core.hooksPath ../hooks")
    user.run(SPELL)
    user.fanlane("accept", "last", "A")
    program(user.home / "hooks/pre-commit", "echo not formatted; exit 1")
    before = state(user)
    assert "not formatted" in user.fanlane("commit", "last", "--branch", "spell", status=1)
    assert state(user) == before
    assert "not a valid branch name" in user.fanlane("commit", "last", "--branch", "a b", status=2)

    program(user.home / "hooks/pre-commit", "sed -i s/five/FIVE/ f; git add f")
    user.fanlane("commit", "last", "--branch", "spell")
    assert user.sh("git status --porcelain --branch; git show main:f") == f"## spell\n{NUMBERS}"
    assert "FIVE" in user.sh("git show HEAD:f") and "SSH SIGNATURE" in user.sh("git cat-file commit HEAD")


def test_a_merge_under_way_is_not_ended(user):
    user.sh("git switch -qc side; echo side > g; git commit -qam side; git switch -q main")
    user.run(SPELL)
    user.fanlane("accept", "last", "A")
    user.sh("git merge -q --no-ff --no-commit side")
    assert "A merge is under way" in user.fanlane("commit", "last", status=1)


def test_a_kill_at_any_write_to_the_repository_loses_nothing(user):
    user.run(SPELL)
    user.fanlane("accept", "last", "--hunk", user.hunk("five")["id"])
    user.sh("echo staged > g; git add g; echo mine >> f; cp -a .git ../before")
    files, count = tree(user.project), user.home / "count"
    program(
        user.home / "bin/git",
        f"""{shutil.which("git")} "$@"; status=$?
        case "$GIT_INDEX_FILE: $*" in ":"*" update-"*|*" switch "*|*" commit --quiet"*)
          echo >> {count}; [ "$(wc -l < {count})" != "$KILL_AT" ] || kill -9 $PPID
        esac; exit $status""",
    )
    for moment in itertools.count(1):
        user.sh(f"rm -rf .git {count}; cp -a ../before .git")
        env = user.env | {"PATH": f"{user.home}/bin:{user.env['PATH']}", "KILL_AT": str(moment)}
        arguments = ["commit", "last", "-m", "Spell", "--branch", "spell"]
        status = subprocess.run([user.program, *arguments], cwd=user.project, env=env, capture_output=True).returncode
        user.fanlane(*arguments, status=None)
        assert tree(user.project) == files
        assert user.sh("git log --format=%s; git show HEAD:f; git show :f") == f"Spell\nstart\n{FIVE}{FIVE}"
        assert user.sh("git status --porcelain --branch") == "## spell\n M f\nM  g\n"
        if status == 0:
            break
    assert moment > 4


async def test_an_editor_offers_a_draft_and_then_a_pull_request(user, open_editor):
    program(user.home / "bin/gh", 'echo "$PWD: $*" > ../asked')
    user.env["PATH"] = f"{user.home}/bin:{user.env['PATH']}"
    user.sh("git remote add origin ../elsewhere")
    user.run(SPELL, task="Spell the numbers. All of them.")
    user.fanlane("accept", "last", "A")
    assert "a branch of its own" in user.fanlane("pull-request", "last", status=1)
    editor = await open_editor(plugin=True)
    here, new, _ = (await editor.do("commit"))["actions"]
    assert (here["title"], new["input"]["value"]) == ("Commit on main", "Spell the numbers\n")
    shown = (await editor.perform(new, message="Spell", dry_run=True))["shown"]
    program(user.project / ".git/hooks/pre-commit", 'rm "$0"; exit 1')
    with pytest.raises(JsonRpcException, match="Nothing was committed") as refusal:
        await editor.perform(new, message="Spell", shown=shown)
    (propose,) = (await editor.perform(*refusal.value.data["actions"]))["actions"]
    assert user.sh("git status --porcelain --branch") == "## spell-the-numbers\n"
    subprocess.run((await editor.perform(propose))["terminal"], env=user.env, cwd=user.project, check=True)
    assert user.read("../asked") == f"{user.project}: pr create --fill\n"


@pytest.mark.parametrize(
    ("summary", "subject", "body"),
    [
        (
            "Done. I've added retries to `Client.send`.\n\nThey back off.",
            "Added retries to `Client.send`",
            "They back off.",
        ),
        ("## Summary\n\nRetry on 503 and 429:\n- with jitter", "Retry on 503 and 429", "- with jitter"),
        ("All set! It retries now.", "Add retries", "All set! It retries now."),
        ("Done.", "Add retries", ""),
    ],
)
def test_a_message_is_drafted_from_the_summary(summary, subject, body):
    assert parted(summary, "Add retries. Use jitter.") == (subject, body)


def test_a_colon_does_not_end_the_subject_that_a_task_gives():
    assert parted("", "fix: an empty cart. It crashes.") == ("fix: an empty cart", "")
    assert parted("", "Mend these:\r\n- the cart") == ("Mend these", "")
