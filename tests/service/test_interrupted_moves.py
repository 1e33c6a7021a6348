"""A refresh or a rewind is killed before each of its renames and each of its writes to the database."""

import os
import shutil
from itertools import count

import pytest

from fanlane.runner.restoring import RestoringPaths
from fanlane.service.context import Context
from fanlane.service.lanes.refreshing import refresh
from fanlane.service.lanes.rewinding import rewind
from fanlane.service.review.listing import placed_hunks
from fanlane.service.runs import find_run
from fanlane.store.space import Reserve
from fanlane.store.store import Store
from tests.keep import moments
from tests.support.user import NUMBERS, tree

TURNS = 'sed -i "s/^line $FANLANE_TASK$/turn/" f; echo $FANLANE_TASK >> ~/heard; echo $FANLANE_TASK >> own.log'


class Session:
    def __init__(self, user):
        home = RestoringPaths(user.state, user.home / ".cache/fanlane")
        self.context = Context(Store(home), user.home / ".config/fanlane/config.toml", user.env, user.project, print)

    @property
    def run(self):
        return find_run(self.context, "last")

    def lane(self):
        """Its hunks, and what its files and its home hold."""
        run, home = self.run, self.context.home.lane("1", "A")
        assert not (run.leases or run.lane("A").is_busy or run.lane("A").uncollected)
        (files,) = home.workspace.glob("*/0/files")
        hunks = [(each.start, each.new_text, each.state) for each in placed_hunks(self.context, run)]
        return hunks, tree(files), (home.home / "heard").read_text()

    def close(self):
        self.context.store.database._disconnect()  # No connection may be open across a fork.


def after_each_kill(user, action):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(moments, "OPERATIONS", [(os, "rename"), (Reserve, "make_room")])
        saved = shutil.copytree(user.state, user.root / "saved", symlinks=True)
        for moment in count():
            if not moments.killed(moment, lambda: action(Session(user))):
                assert moment > 10
                return
            yield (session := Session(user))
            session.close()
            shutil.rmtree(user.state)
            shutil.copytree(saved, user.state, symlinks=True)


@pytest.fixture
def two_turns(user):
    user.write({"f": NUMBERS, ".gitignore": "*.log\n"})
    user.run(TURNS, task="5")
    user.fanlane("follow-up", "last", "A", "20")
    session = Session(user)
    before = session.lane()
    session.close()
    return before


def test_a_killed_refresh_loses_nothing(user, two_turns):
    user.fanlane("reject", "last", "--hunk", user.hunks()[1]["id"])
    user.sh("sed -i '1i top' f")
    hunks, (_, files, heard) = [(5, "turn\n", "pending"), (20, "turn\n", "rejected")], two_turns
    moved = files | {"f": (False, b"top\n" + files["f"][1])}
    for session in after_each_kill(user, lambda it: refresh(it.context, it.run, "A")):
        assert session.lane() in ((hunks, files, heard), (hunks, moved, heard))
        refresh(session.context, session.run, "A")
        assert session.lane() == (hunks, moved, heard)
        assert len(session.run.lane("A").to_tell) == 1


def test_a_killed_rewind_loses_nothing(user, two_turns):
    for session in after_each_kill(user, lambda it: rewind(it.context, it.run, "A", 1)):
        if session.lane() == two_turns:
            rewind(session.context, session.run, "A", 1)
        hunks, files, heard = session.lane()
        assert (hunks, files["own.log"][1], heard) == ([(4, "turn\n", "pending")], b"5\n", "5\n")
        rewind(session.context, session.run, "A", 2)
        assert session.lane() == two_turns
