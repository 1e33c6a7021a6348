"""The server's text of a file, when the editor sends only the ranges that changed."""

import random
import re

import pytest
from lsprotocol import types

from fanlane.lsp.text_sync import SyncedText
from tests.support.editor import change_between, position_after

PIECES = ["a", "bc", "é", "😀", "\n", "\r", "\r\n", "\f", "\u2028", "\x85", "\0", "\ufeff"]


def change(start, end, text):
    place = types.Range(start=types.Position(*start), end=types.Position(*end))
    return types.TextDocumentContentChangePartial(range=place, text=text)


def test_any_series_of_changes_gives_the_text_of_the_editor():
    chance = random.Random(1)
    for _ in range(300):
        text = "".join(chance.choices(PIECES, k=chance.randrange(8)))
        synced = SyncedText(text)
        for _ in range(10):
            changes = []
            for _ in range(chance.randrange(3)):
                new = "".join(chance.choices(PIECES, k=chance.randrange(4)))
                if chance.random() < 0.1:
                    text = new
                    changes.append(types.TextDocumentContentChangeWholeDocument(text=new))
                    continue
                places = [found.start() for found in re.finditer(r"(?<!\r)|(?!\n)", text)]
                start, end = sorted(chance.choices(places, k=2))
                place = types.Range(start=position_after(text[:start]), end=position_after(text[:end]))
                changes.append(types.TextDocumentContentChangePartial(range=place, text=new))
                text = text[:start] + new + text[end:]
            synced.apply(changes)
            assert synced.text == text


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (change((0, 99), (0, 99), "!"), "😀a!\r\nb"),
        (change((1, 0), (7, 0), "!"), "😀a\r\n!"),
        (change((0, 1), (0, 2), "\ude01"), "😁a\r\nb"),
        (change_between("😀a\r\nb", "😀\r\nb"), "😀\r\nb"),
    ],
)
def test_columns_are_utf16_units_and_stop_at_the_end(made, expected):
    synced = SyncedText("😀a\r\nb")
    synced.apply([made])
    assert synced.text == expected


async def test_only_a_plugin_is_asked_for_ranges(open_editor):
    assert (await open_editor(plugin=True)).sends_ranges
    assert not (await open_editor()).sends_ranges
