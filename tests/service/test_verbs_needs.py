"""Accepts that hold together, through both front ends."""

from tests.support.front_ends import Terminal
from tests.support.user import tree

GAP = "".join(f"# {number}\n" for number in range(9))
FILES = {"app.py": f"import sys\n{GAP}def show(s):\n    return s\n{GAP}", "text.py": f"import os\n{GAP}", "NEWS": "a\n"}
CALL = "sed -i 's/return s$/return tidy(s)/' app.py"
IMPORTS = f"""{CALL}; sed -i '1a from text import tidy' app.py; echo b >> NEWS; sed -i '1a import re' text.py
printf 'def tidy(s):\\n    return re.sub(" +", " ", s)\\n' >> text.py"""
DEFINES = f"""{CALL}; printf 'def tidy(s):\\n    return " ".join(s.split())\\n' >> app.py; echo b >> NEWS"""
SHOW = "python3 -Bc 'import app; print(app.show(\"a  b\"))'"


def ids_of(user, *texts):
    hunks = user.hunks()
    return [next(each["id"] for each in hunks if text in each["new_text"]) for text in texts]


async def test_each_decision_says_what_it_leaves_undefined_and_one_action_mends_that(user, front):
    user.commit(FILES)
    user.run(IMPORTS)
    call, *needed = ids_of(user, "return tidy", "from text", "def tidy", "import re")

    user.write({"text.py": (mine := FILES["text.py"] + "mine = 1\n")})
    conflict = await front.refused("accept", run="last", hunks=[call], with_needs=True)
    assert (user.read("app.py"), user.read("text.py")) == (FILES["app.py"], mine)
    assert needed[1] in conflict.text and "take the other hunks" not in conflict.ways
    user.write(FILES)

    rejected = await front.done("reject", run="last", hunks=needed[:1])
    assert f"{call}  app.py:12  for tidy" in rejected.text and "restore what is needed" in rejected.ways

    alone = await front.done("accept", run="last", hunks=[call])
    assert all(each in alone.text for each in needed) and "for tidy · rejected" in alone.text
    assert user.read("text.py") == FILES["text.py"]
    assert "You had rejected" not in (await alone.take("accept what is needed")).text
    assert (user.sh(SHOW), user.read("NEWS")) == ("a b\n", "a\n")

    undone = await front.done("undo")
    assert user.read("text.py") == FILES["text.py"] and "Still needed: 3 hunks of lane A" in undone.text
    assert isinstance(front, Terminal) or undone.go_to == needed[0]


async def test_a_shared_hunk_comes_with_one_lanes_needs_or_not_at_all(user, front):
    user.commit(FILES)
    user.run(IMPORTS, DEFINES)
    before, call = tree(user.project), ids_of(user, "return tidy")

    agreed = await front.done("accept", run="last", agreed=True)
    assert f"{call[0]}  app.py:12: needs hunk" in agreed.text and "for tidy" in agreed.text
    assert tree(user.project) == before | {"NEWS": (False, b"a\nb\n")}

    refusal = await front.refused("accept", run="last", hunks=call, with_needs=True)
    assert len(refusal.ways) == 2 and user.read("app.py") == FILES["app.py"]
    assert "Still needed" not in (await refusal.take("take it as lane B")).text
    assert user.sh(SHOW) == "a b\n" and user.read("text.py") == FILES["text.py"]
    # Lane B's helper does for lane A's call too.
    assert "Nothing to accept" in (await front.done("accept", run="last", lane="A", hunks=call, with_needs=True)).text


def test_a_helper_that_the_user_wrote_is_not_asked_for(user):
    user.commit(FILES)
    user.run(DEFINES)
    user.write({"app.py": "def tidy(s):\n    return s\n" + FILES["app.py"]})
    assert user.fanlane("accept", "last", "--hunk", *ids_of(user, "return tidy"), "--json")["needs"] == []


TESTS = """import os, unittest
class T(unittest.TestCase):
    def test_listed(self):
        self.assertTrue(all(map(os.path.exists, open("list").read().split())))
    def test_never(self):
        self.fail()
"""


async def test_agreed_hunks_are_tested_before_they_are_written(user, front):
    """They agree on a list, a new file and a deletion. The list also names a file that each writes its own way."""
    user.commit({"test_it.py": TESTS, "list": "gone\n", "gone": "x\n"})
    common = "rm gone; echo same > new; printf 'new\\nown\\n' > list"
    user.run(f"{common}; echo a > own", f"{common}; echo b > own", options=("--check", "python3 -B -m unittest -v"))
    before = tree(user.project)
    refusal = await front.refused("accept", run="last", agreed=True)
    assert "test_listed" in refusal.text and "test_never" not in refusal.text and tree(user.project) == before
    assert "accept them all the same" in refusal.ways

    user.write({"own": "mine\n"})
    assert "fails without them too" in (await front.done("accept", run="last", agreed=True)).text
    assert user.read("new") == "same\n" and not (user.project / "gone").exists()
    assert user.status()["mix"] == "failed"
