"""A save that falls between the look at a file and its reading, which no editor can be timed to hit."""

from fanlane.lsp import hunk_groups
from fanlane.lsp.hunk_groups import Group, placed_again


def test_places_from_a_file_that_was_saved_meanwhile_are_not_used(tmp_path, monkeypatch):
    (file := tmp_path / "f").write_text("one\n")
    saves = ["one\ntwo\n"]

    def place_file(*_):
        if saves:
            file.write_text(saves.pop())
            return ["in the emptied file"], None
        return ["in the saved file"], None

    monkeypatch.setattr(hunk_groups, "place_file", place_file)
    group = placed_again(Group([], {}, (file,), basis=[], placed=["as before"]), {}, None)
    assert group.placed == ["as before"] and group.emptied_at
    group = placed_again(group, {}, None)
    assert group.placed == ["in the saved file"] and not group.emptied_at
