"""A user's repository, and the snapshot and the changes of a lane on it."""

import os
import shutil
import subprocess

from fanlane.keep.branch import make_branch, plan_branch
from fanlane.keep.work import LaneWork
from fanlane.store.objects import Objects
from tests.keep.trees import Link, Script, changes_between, look, plant


def git(folder, *arguments, feed=None):
    settings = ["user.name=Test", "user.email=test@example.test", "protocol.file.allow=always", "gc.auto=0"]
    options = [word for setting in settings for word in ("-c", setting)]
    done = subprocess.run(["git", "-C", folder, *options, *arguments], input=feed, stdout=subprocess.PIPE, check=True)
    return os.fsdecode(done.stdout).removesuffix("\n")


class Repository:
    def __init__(self, folder, tree=None, name="my proj é"):
        self.folder, self.root, self.blobs = folder, plant(folder / name, {}), Objects(folder / "objects")
        self.git("init", "-q", "-b", "main", "--template=")
        if tree is not None:
            self.commit(tree)

    def git(self, *arguments, feed=None):
        return git(self.root, *arguments, feed=feed)

    def commit(self, tree):
        plant(self.root, tree)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Work")

    def lane(self, edits=None, *, becomes=None, **more):
        """Takes a snapshot now, and returns the lane's work. An edit of `None` deletes."""
        tree = self.folder / "snapshot"
        shutil.rmtree(tree, ignore_errors=True)
        before = look(plant(tree, look(self.root)))
        changes = changes_between(before, before | edits if becomes is None else becomes, self.blobs)
        return LaneWork(self.git("rev-parse", "--revs-only", "HEAD") or None, tree, changes, self.blobs, **more)

    def branch(self, lane, name="try-a", **options):
        plan = plan_branch(self.root, name, lane, **options)
        assert make_branch(plan, self.blobs) == self.git("rev-parse", f"refs/heads/{name}")
        return plan

    def committed(self, revision):
        """A commit's tree. A submodule is its commit's id."""
        tree = {}
        for line in filter(None, self.git("ls-tree", "-rz", revision).split("\0")):
            facts, _, path = line.partition("\t")
            mode, kind, oid = facts.split()
            if kind == "commit":
                tree[path] = oid
                continue
            content = subprocess.check_output(["git", "-C", self.root, "cat-file", "blob", oid])
            tree[path] = {"100644": bytes, "100755": Script, "120000": Link}[mode](content)
        return tree

    def everything(self):
        return look(self.root, "files/") | look(self.root / ".git")

    def written_since(self, earlier):
        """The paths that differ from `everything()` as it was, other than new objects and empty folders."""
        now = self.everything()
        differing = {path for path in earlier.keys() | now.keys() if earlier.get(path) != now.get(path)}
        return {path for path in differing if path in earlier or not path.startswith("objects/")}
