import random
import struct

import pytest

from fanlane.pages.rfb import NotRfb, ViewerFilter

GREETING = b"RFB 003.008\n\x01\x01"
PICTURE = struct.pack(">BBHHHH", 3, 1, 0, 0, 1280, 800)
KEY = struct.pack(">BBxxI", 4, 1, ord("a"))


def encodings(*numbers):
    return struct.pack(f">BxH{len(numbers)}i", 2, len(numbers), *numbers)


def any_message(chance):
    """What is sent, what a watcher's becomes, and what it becomes after taking over."""
    pixel_format, picture = b"\0" + chance.randbytes(19), b"\3" + chance.randbytes(9)
    key, pointer = b"\4" + chance.randbytes(7), bytes([5, chance.randrange(128)]) + chance.randbytes(4)
    text, screens = chance.choice([b"", KEY, PICTURE, chance.randbytes(300)]), chance.randrange(3)
    extended_clipboard, extended_keys, extended_buttons, fence = -1063131698, -258, -316, -312
    asked = encodings(7, extended_clipboard, 0, extended_keys, -223, extended_buttons, fence)
    return chance.choice(
        [
            (pixel_format,) * 3,
            (picture,) * 3,
            (asked, encodings(7, 0, -223), encodings(7, 0, -223)),
            (key, b"", key),
            (pointer, b"", pointer),
            (struct.pack(">Bxxxi", 6, chance.choice([1, -1]) * len(text)) + text, b"", b""),
            (struct.pack(">BxHHBx", 251, 640, 480, screens) + chance.randbytes(16 * screens), b"", b""),
        ]
    )


def in_pieces(chance, data):
    cuts = sorted(chance.choices(range(len(data)), k=chance.choice([0, 3, len(data)])))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True)]


@pytest.mark.parametrize("takes_input", [False, True])
def test_what_passes_is_the_same_however_messages_are_split_or_joined(takes_input):
    for seed in range(200):
        chance, messages = random.Random(seed), ViewerFilter()
        cases = [(GREETING,) * 3, *(any_message(chance) for _ in range(20))]
        pieces = in_pieces(chance, b"".join(case[0] for case in cases))
        passed = b"".join(messages.feed(piece, takes_input=takes_input) for piece in pieces)
        assert passed == b"".join(case[1 + takes_input] for case in cases), seed


def test_a_key_that_is_finished_after_handing_back_is_dropped_whole():
    messages = ViewerFilter()
    assert messages.feed(GREETING + KEY[:5], takes_input=True) == GREETING
    assert messages.feed(KEY[5:] + PICTURE, takes_input=False) == PICTURE


def test_a_viewer_cannot_have_the_desktop_to_itself():
    assert ViewerFilter().feed(GREETING[:-1] + b"\0", takes_input=False) == GREETING


@pytest.mark.parametrize(
    "sent", [b"RFB 003.003\n", GREETING[:12] + b"\2", *(GREETING + bytes([kind]) for kind in (1, 150, 248, 250, 255))]
)
def test_what_cannot_be_read_ends_the_stream(sent):
    with pytest.raises(NotRfb):
        ViewerFilter().feed(sent, takes_input=True)
