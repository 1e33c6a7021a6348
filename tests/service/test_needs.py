"""Which hunks meet which needs. A lane is written as `call>import:tidy`: the first needs the second, for that name."""

import pytest

from fanlane.model.files import Entry, Mode
from fanlane.model.hunk import Adjustment, LinesHunk, Offer
from fanlane.model.links import Links, Need
from fanlane.review.place import Placed
from fanlane.service.review import needs

IMPORTS, DEFINES = "call>import:tidy import>helper:tidy helper>re:re news", "call>local:tidy other"


class Lanes:
    """`accepted` go from the oldest to the newest. Hunks whose names start alike are in one file."""

    def __init__(self, accepted="", rejected="", **lanes):
        self.accepted, proposers, links, used = accepted.split(), {}, {}, {}
        for lane, text in lanes.items():
            for word in text.split():
                hunk, _, need = word.partition(">")
                needed, _, name = need.partition(":")
                for each in filter(None, (hunk, needed)):
                    proposers.setdefault(each, {})[lane] = None
                if need:
                    links.setdefault(lane, {}).setdefault(hunk, []).append(Need(needed, (name,) if name else ()))
                    used.setdefault(hunk, []).append("" if hunk == "removal" else name)
        numbers = {name: number for number, name in enumerate(self.accepted, 1)}
        self.links, base = Links(links), Entry(Mode.FILE, "", 0)
        self.offers = [
            Offer(
                LinesHunk(it, it[:3], base, 0, 0, " ".join(used.get(it, ()))),
                tuple(by),
                (),
                numbers.get(it),
                it in rejected.split(),
            )
            for it, by in proposers.items()
        ]

    def along(self, ids, lane=None):
        return " ".join(
            each.hunk for each in needs.with_needs(self.links, self.offers, ids.split(), lane, self.accepted)
        )

    def unmet(self, **forms):
        placed = [Placed(each, _state(each), "", adjustment=forms.get(each.hunk.id)) for each in self.offers]
        return [f"{each.needing.id}>{each.needed.id}" for each in needs.unmet(self.links, placed)]

    def fallen(self, ids):
        return {
            it: need.hunk
            for it, need in needs.cannot_stand(self.links, self.offers, ids.split(), self.accepted).items()
        }


def _state(offer):
    return "accepted" if offer.accepted else "rejected" if offer.rejected else "pending"


def test_needs_are_followed_through_chains_cycles_and_accepted_hunks():
    assert Lanes(A=IMPORTS).along("call") == "import helper re"
    assert Lanes(A="a>b:b b>c:c c>a:a d>a:a").along("b") == "c a"
    assert Lanes("import re", A=IMPORTS).along("call") == "helper"
    assert Lanes("call import", A=IMPORTS).unmet() == ["import>helper"]


def test_a_shared_hunk_follows_one_lane():
    with pytest.raises(needs.RivalNeeds) as rivals:
        Lanes(A=IMPORTS, B=DEFINES, C=DEFINES).along("call")
    assert list(rivals.value.by_lane) == ["A", "B"]
    assert Lanes(A=IMPORTS, B=DEFINES).along("call", "B") == "local"
    assert Lanes(A=IMPORTS, B=DEFINES).along("call other") == "local"
    assert Lanes("other news", A=IMPORTS, B=DEFINES).along("call") == "import helper re"
    assert Lanes("news other call", A=IMPORTS, B=DEFINES).unmet() == ["call>local"]
    assert Lanes(rejected="import", A=IMPORTS, B=DEFINES).along("call") == "local"


def test_two_shared_hunks_never_follow_rival_lanes():
    lanes = Lanes(rejected="xa", A="one>xa:x two>ya:y", B="one>xb:x two>yb:y")
    assert lanes.along("one two") == "xb yb"


def test_another_lanes_hunk_can_give_the_name():
    shared = Lanes("local call", A=IMPORTS, B=DEFINES)
    assert (shared.along("call", "A"), shared.unmet()) == ("", [])
    same_file = Lanes("import2 call", A=IMPORTS, B="call2>import2:tidy")
    assert (same_file.along("call"), same_file.unmet()) == ("", [])
    assert Lanes("far call", A=IMPORTS, B="call2>far:tidy").unmet() == ["call>import"]


def test_a_removal_needs_every_use_gone_and_a_half_needs_one_other_half():
    uses = {"A": "removal>use1:old removal>use2:old", "B": "removal>use3:old removal>use4:old"}
    assert Lanes("use3", **uses).fallen("removal") == {"removal": "use1"}
    assert Lanes("use3 use4", **uses).along("removal", "A") == ""
    assert Lanes("other", A="try>except", B="try>other").along("try", "A") == ""
    assert Lanes(A="try>except", B="try>other").along("try", "A") == "except"


def test_a_lane_that_leaves_a_name_undefined_meets_no_need():
    assert Lanes(A=IMPORTS, B="call other").along("call") == "import helper re"
    assert Lanes(A=IMPORTS, B="call").fallen("call") == {"call": "import"}
    assert Lanes("call", A=IMPORTS, B="call other").unmet() == ["call>import"]
    assert Lanes("call other", A=IMPORTS, B="call other").unmet() == []


def test_what_stands_needs_nothing_that_falls():
    assert Lanes(A=IMPORTS).fallen("call import helper news") == {"call": "import", "import": "helper", "helper": "re"}
    assert Lanes("re", A=IMPORTS).fallen("call import helper") == {}
    assert Lanes("import", A=IMPORTS).fallen("call") == {"call": "import"}
    assert Lanes(A="a>b:b b>a:a").fallen("a b") == {}


def test_an_adjusted_hunk_counts_for_the_names_that_it_has():
    def form(how, text):
        return Adjustment(how, text, "", accept=1)

    assert Lanes("call", A=IMPORTS).unmet(call=form("edited", "return untidy(s)")) == []
    assert Lanes(A=IMPORTS).unmet(call=form("lines", "return tidy(s)")) == ["call>import"]
    assert Lanes("import", A=IMPORTS).unmet(helper=form("lines", "def other(): ...")) == ["import>helper"]
    assert Lanes("import", A=IMPORTS).unmet(helper=form("lines", "def tidy(): ...")) == []


@pytest.mark.parametrize(("accepted", "lane"), [("", None), ("call", None), ("other call", "B"), ("other news", "A")])
def test_the_lane_taken_is_that_of_the_latest_accept_which_tells(accepted, lane):
    assert needs.lane_taken(Lanes(accepted, A=IMPORTS, B=DEFINES).offers) == lane
