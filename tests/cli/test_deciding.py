"""Accepting, rejecting and undoing from the command line."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.user import NUMBERS, tree


def replacing(**words):
    return "sed -i '" + "; ".join(f"s/^line {name[1:]}$/{word}/" for name, word in words.items()) + "' f"


def states(user, *lane):
    return {hunk["new_text"].strip(): hunk["state"] for hunk in user.hunks(*lane)}


def test_an_overlap_is_a_conflict_with_choices_and_each_accept_undoes_alone(numbers):
    numbers.run(replacing(n5="A5\\nmore", n20="A20"), replacing(n5="B5"))
    rivals = ("--hunk", numbers.hunk("A5")["id"], "--hunk", numbers.hunk("B5")["id"])
    assert "alternatives" in numbers.fanlane("accept", "last", *rivals, status=1)
    numbers.fanlane("accept", "last", "A")
    after_a = numbers.read("f")
    assert "Nothing to accept" in numbers.fanlane("accept", "last", "A")
    assert "--theirs" in numbers.fanlane("accept", "last", "B", status=1)

    numbers.fanlane("accept", "last", "B", "--theirs")
    assert numbers.read("f") == NUMBERS.replace("line 5\n", "B5\n").replace("line 20\n", "A20\n")
    assert states(numbers) == {"A5\nmore": "conflict", "B5": "accepted", "A20": "accepted"}
    numbers.fanlane("undo")
    assert (numbers.read("f"), states(numbers)["A5\nmore"]) == (after_a, "accepted")
    numbers.fanlane("undo")
    assert numbers.read("f") == NUMBERS
    assert "no accept to undo" in numbers.fanlane("undo", status=1)


def test_undo_keeps_later_edits_refuses_to_destroy_them_and_outlives_the_run(numbers):
    numbers.run(replacing(n5="five"))
    numbers.fanlane("accept", "last", "A")
    numbers.fanlane("discard", "last")
    numbers.write({"f": "mine\n" + NUMBERS.replace("line 5\n", "five, edited\n")})
    assert "would destroy later edits to f" in numbers.fanlane("undo", status=1)
    numbers.write({"f": "mine\n" + NUMBERS.replace("line 5\n", "five\n")})
    numbers.fanlane("undo")
    assert numbers.read("f") == "mine\n" + NUMBERS


def test_rejections_hold_against_a_whole_lane_and_can_be_taken_back(numbers):
    numbers.run(replacing(n2="both", n9="mine", n20="last"), replacing(n2="both"))
    numbers.fanlane("reject", "last", "B")
    assert (states(numbers, "B"), states(numbers)["both"]) == ({"both": "rejected"}, "pending")
    numbers.fanlane("reject", "last", "--hunk", numbers.hunk("mine")["id"][:6])
    numbers.fanlane("accept", "last", "A")
    assert states(numbers) == {"both": "accepted", "mine": "rejected", "last": "accepted"}
    assert "Undo" in numbers.fanlane("reject", "last", "--hunk", numbers.hunk("last")["id"], status=1)
    numbers.fanlane("restore", "last")
    assert states(numbers)["mine"] == "pending"


def test_hunks_are_judged_anew_after_a_switch_of_branch_and_looking_writes_nothing(user):
    user.commit({"f": NUMBERS, "g": "g\n", "h": "h\n"})
    user.run(replacing(n2="two", n20="twenty") + "; echo G > g; echo H > h")
    user.fanlane("accept", "last", "--hunk", user.hunk("two")["id"])
    user.sh("git checkout -qfb other; sed -i 1d f; rm g; echo mine > h")
    before = tree(user.project, with_git=True)
    assert states(user) == {"two": "pending", "twenty": "pending", "G": "conflict", "H": "conflict"}
    user.fanlane("accept", "last", "A", status=1)
    assert tree(user.project, with_git=True) == before


def test_a_dry_run_says_what_would_be_written_and_writes_nothing(numbers):
    numbers.run(replacing(n2="two") + "; echo 'make it' > .envrc")
    before = tree(numbers.home, with_git=True)
    said = numbers.fanlane("accept", "last", "A", "--dry-run")
    assert "modify f (+1 -1)" in said and "create .envrc" in said and ".envrc can run on your machine" in said
    assert "Create the branch kept" in numbers.fanlane("branch", "last", "A", "kept", "--dry-run")
    for form in ((), ("--worktree",), ("--patch",)):
        assert "my proj é-box1" in numbers.fanlane("export", "last", "A", *form, "--dry-run")
    assert "2 hunks" in numbers.fanlane("discard", "last", "--dry-run")
    outside = [name for name in before.keys() | tree(numbers.home, True).keys() if not name.startswith(".local")]
    assert {name: tree(numbers.home, True).get(name, 0) for name in outside} == {name: before[name] for name in outside}


def test_a_lane_is_kept_as_a_branch_a_folder_a_worktree_and_a_patch(numbers):
    numbers.write({"dirty": "mine\n"})
    numbers.run("echo new > f", task="Shorten f")
    index, parent = (numbers.project / ".git/index").read_bytes(), numbers.project.parent
    numbers.fanlane("branch", "last", "A", "kept")
    assert numbers.sh("git show kept:f kept:dirty; git log -1 --format=%s kept") == "new\nmine\nShorten f\n"
    numbers.fanlane("export", "last", "A")
    numbers.fanlane("export", "last", "A", "--worktree")
    numbers.fanlane("export", "last", "A", "--patch", "--to", "../lane.patch")
    assert (
        tree(parent / "my proj é-box1")
        == tree(parent / "my proj é-box2")
        == {"f": (False, b"new\n"), "dirty": (False, b"mine\n")}
    )
    assert numbers.sh("git status --porcelain", cwd=parent / "my proj é-box2") == ""
    assert (numbers.read("f"), (numbers.project / ".git/index").read_bytes()) == (NUMBERS, index)
    assert "already exists" in numbers.fanlane("export", "last", "A", "--patch", "--to", "../lane.patch", status=1)
    assert "kept as the branch kept" in numbers.fanlane("compare", "last")
    numbers.sh("git apply ../lane.patch")
    assert numbers.read("f") == "new\n"


def test_nothing_is_written_through_a_folder_that_became_a_link(user):
    user.commit({"f": "x\n", "folder/kept": "x\n"})
    user.run("echo y > f; echo y > folder/new")
    user.sh("mv folder ../elsewhere; ln -s ../elsewhere folder")
    assert "symlink" in user.fanlane("accept", "last", "A", status=1)
    assert (user.read("f"), sorted(tree(user.home / "elsewhere"))) == ("x\n", ["kept"])


def test_accepts_from_several_processes_at_once_all_land(numbers):
    numbers.run(replacing(**{f"n{line}": f"new {line}" for line in range(2, 14, 2)}))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda hunk: numbers.fanlane("accept", "last", "--hunk", hunk["id"]), numbers.hunks()))
    assert numbers.read("f").count("new ") == 6


@pytest.mark.parametrize(("step", "lands"), [("Swap.advance", False), ("Swap.tidy", True)])
def test_after_a_kill_in_mid_accept_the_files_and_the_undo_log_agree(user, step, lands):
    user.commit({"a": "old\n", "b": "old\n"})
    user.run("echo new | tee a > b")
    dying = f"""import os, sys; from fanlane.keep.swap import Swap; from fanlane.cli import main
real = {step}
{step} = lambda *given: (real(*given), os.kill(os.getpid(), 9))
sys.argv[1:] = ["accept", "last", "A"]; main()"""
    assert subprocess.run([sys.executable, "-c", dying], cwd=user.project, env=user.env).returncode == -9
    assert "interrupted" in user.fanlane("hunks", "last")
    assert tree(user.project) == dict.fromkeys("ab", (False, b"new\n" if lands else b"old\n"))
    user.fanlane("undo", status=0 if lands else 1)
    assert tree(user.project) == dict.fromkeys("ab", (False, b"old\n"))


def test_a_direct_lane_is_labelled_everywhere_and_undone(numbers):
    before = tree(numbers.project, with_git=True)
    said = numbers.fanlane("run", "a task", "--direct", "--command", "echo new > f; echo x > g; ! touch .git/planted")
    assert (numbers.read("f"), numbers.read("g")) == ("new\n", "x\n")
    views = (("status",), ("status", "last"), ("compare", "last"), ("authority", "last", "A"))
    assert all("writes directly to original" in text for text in (said, *(numbers.fanlane(*view) for view in views)))
    assert "one turn" in numbers.fanlane("follow-up", "last", "A", "more", status=1)
    numbers.fanlane("undo")
    assert tree(numbers.project, with_git=True) == before
    numbers.fanlane("run", "a task", "--direct", "--command", "true", "-n", 2, status=2)


def test_a_run_of_another_project_is_not_accepted_by_mistake(numbers):
    run = numbers.run("echo new > f")
    other = numbers.home / "other"
    other.mkdir()
    assert "another project" in numbers.fanlane("accept", run["id"], "A", cwd=other, status=2)
    assert "no runs" in numbers.fanlane("hunks", "last", cwd=other, status=1)
    assert numbers.read("f") == NUMBERS


def test_undoing_a_direct_lane_whose_runner_died_spares_what_the_user_did_afterwards(numbers):
    numbers.write({".gitignore": ".env\n", ".env": "mine\n"})
    numbers.run("echo lane > g; rm .env; echo ready; sleep 600", options=("--direct", "--detach"))
    runner = psutil.Process(numbers.wait_for(lambda lanes: lanes[0]["action"] == "ready")["runner_pid"])
    runner.kill()
    time.sleep(0.5)  # Longer than the margin by which its death is dated.
    numbers.write({"f": "edited\n", "notes": "new\n"})
    numbers.fanlane("undo")
    assert sorted(tree(numbers.project)) == [".env", ".gitignore", "f", "notes"]
    assert numbers.read("f") == "edited\n"


def test_a_rename_keeps_permissions_and_an_unreadable_file_hides_no_other_hunk(user):
    user.commit({"private": NUMBERS, "shut": "x\n"})
    user.run("mv private renamed; echo y > shut")
    user.sh("chmod 600 private; chmod 0 shut")
    assert [(hunk["path"], hunk["state"]) for hunk in user.hunks()] == [("renamed", "pending"), ("shut", "conflict")]
    user.fanlane("accept", "last", "--file", "private")
    assert user.sh("stat -c %a renamed") == "600\n"


def test_a_run_is_the_same_in_a_locale_without_utf8(numbers):
    numbers.run("echo new > é")
    numbers.env |= {"LANG": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    numbers.fanlane("accept", "last", "--file", "é")
    assert numbers.read("é") == "new\n"
