"""Changes that nobody here wrote: a lane turns one released source tree into the next."""

import random
import tarfile
from itertools import batched
from pathlib import Path

import pytest

from fanlane.service.context import Context
from fanlane.service.review.accepting import accept
from fanlane.service.review.choosing import Accepting, HunkSelection
from fanlane.service.runs import find_run
from tests.support.user import tree

PROJECTS = [line.split()[0] for line in Path("tools/dev/releases.txt").read_text().splitlines()]


def unpack(folder, target):
    (archive,) = folder.iterdir()
    with tarfile.open(archive) as release:
        release.extractall(target, filter="data")
    (root,) = target.iterdir()
    return root


def files(root):
    return {name: entry for name, entry in tree(root).items() if entry is not None}


@pytest.mark.parametrize("name", PROJECTS)
def test_hunks_accepted_in_random_order_give_the_next_release(user, tools, name, monkeypatch):
    user.project, newer = (unpack(tools / "releases" / name / age, user.root / age) for age in ("older", "newer"))
    before = files(user.project)
    user.configure(f'mounts = ["{newer}"]')
    user.run(f"find . -mindepth 1 -delete; cp -a '{newer}/.' .", options=("--no-check",))
    ids = [hunk["id"] for hunk in user.hunks()]
    assert len(ids) > 100
    random.Random(name).shuffle(ids)

    # A hundred singly and then ten at a time, and so in this process: a command for each would take minutes.
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.chdir(user.project)
    context = Context.of_this_process(pytest.fail)
    run = find_run(context, "last")
    for hunks in (*batched(ids[:100], 1), *batched(ids[100:], 10)):
        accept(context, run, Accepting(HunkSelection(hunks=list(hunks)), allow_secrets=True))
    assert files(user.project) == files(newer) != before
    assert {hunk["state"] for hunk in user.hunks()} == {"accepted"}
