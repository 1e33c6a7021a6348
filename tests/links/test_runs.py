"""Links of stored runs."""

import shutil

import pytest

from fanlane.links.sources import Piece, Source, Version
from fanlane.service.context import Context
from fanlane.service.review import link_process
from fanlane.service.review import links as linking
from fanlane.service.runs import find_run

GAP = "# 1\n# 2\n"
CALL = "sed -i 's/return s$/return tidy(s)/' app.py"


@pytest.fixture
def stored(user, monkeypatch):
    """Gives each lane's links as texts, as a new process would find them."""
    user.commit({"app.py": f"import sys\n{GAP}def show(s):\n    return s\n{GAP}"})
    monkeypatch.setenv("HOME", str(user.home))
    monkeypatch.chdir(user.project)

    def look():
        linking._known.clear()
        context = Context.of_this_process(pytest.fail)
        run = find_run(context, "last")
        offers = context.store.hunks.offers(run.id)
        found, texts = linking.links(context, run, offers), {it.hunk.id: it.hunk.text.strip() for it in offers}
        assert linking.links(context, run, offers) is found
        look.folder = context.home.run(run.id)
        return {
            lane: {texts[hunk]: [texts[need.hunk] for need in needed] for hunk, needed in needs.items()}
            for lane, needs in found.needs.items()
        }

    return look


def test_a_shared_hunk_has_each_lanes_needs_and_they_are_stored(user, stored, monkeypatch):
    user.run(f"{CALL}; echo 'tidy = str' >> app.py", f"{CALL}; sed -i '1a from text import tidy' app.py")
    expected = {"A": {"return tidy(s)": ["tidy = str"]}, "B": {"return tidy(s)": ["from text import tidy"]}}
    assert stored() == expected
    for file in (stored.folder / "links").iterdir():
        file.write_text('{"needs": [')
    assert stored() == expected
    monkeypatch.setattr(link_process, "link_apart", pytest.fail)
    assert stored() == expected


def test_a_later_turn_takes_back_a_definition_with_its_use(user, stored):
    user.run(f"if grep -q tidy app.py; then git checkout -q app.py; else {CALL}; echo 'tidy = str' >> app.py; fi")
    assert stored() == {"A": {"return tidy(s)": ["tidy = str"]}}
    user.fanlane("accept", "last", "A")
    user.fanlane("follow-up", "last", "A", "Undo that.")
    user.status("--wait")
    assert stored() == {"A": {"": ["return s"]}}


def test_a_damaged_content_costs_only_its_links(user, stored, monkeypatch):
    user.run(f"{CALL}; echo 'tidy = str' >> app.py")
    expected = stored()
    for name in ("links", "objects"):
        shutil.rmtree(stored.folder / name)
    with monkeypatch.context() as patch:
        patch.setattr("fanlane.runner.restoring._sources", lambda *_: ())
        assert stored() == {"A": {}}
    assert stored() == expected != {"A": {}}


def test_a_file_that_takes_too_long_is_left_out(monkeypatch):
    def source(path, filler):
        pieces = [(Piece(f"{path}1", 0, size), Piece(f"{path}2", 1 + size, 1 + 2 * size)) for size in (0, 1)]
        return Source(
            Version(path, f"pass\n{filler}", pieces[0]), Version(path, f"x = 1\npass\nx\n{filler}", pieces[1])
        )

    monkeypatch.setattr(link_process, "FILE_SECONDS", 0.2)
    (text,) = link_process.link_apart([[source("slow.py", "f(a)\n" * 400_000), source("a.py", "")]])
    assert list(linking._parse(text).needs) == ["a.py2"]
