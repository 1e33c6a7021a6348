import base64
import json
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlane.broker.child.scrub import KeyFilter, TokenFilter, hide, spellings
from tests.broker.rig import KEY

SECRETS = spellings([KEY])
cuts = st.lists(st.integers(0, 120), max_size=8)


def in_pieces(step, data, cuts):
    edges = sorted({0, len(data), *(cut for cut in cuts if cut < len(data))})
    return b"".join(step(data[start:end], False) for start, end in pairwise(edges)) + step(b"", True)


@given(st.lists(st.sampled_from([KEY, KEY[:7], KEY[7:], "m", "\n", "é"]), max_size=8), cuts)
def test_pieces_make_no_difference_to_what_is_hidden(parts, cuts):
    text = "".join(parts)
    assert in_pieces(KeyFilter(SECRETS), text.encode(), cuts) == text.replace(KEY, "*" * len(KEY)).encode()


def test_a_whole_event_is_never_held_back():
    event = f"data: {KEY[:-1]}\n\n".encode()
    assert KeyFilter(SECRETS)(event, False) == event


@pytest.mark.parametrize("spelt", [quote(KEY), quote(KEY, ""), json.dumps(KEY)[1:-1].replace("/", "\\/")])
def test_escaped_key_is_hidden(spelt):
    assert hide(spelt.encode(), SECRETS) == b"*" * len(spelt)


@given(st.binary(max_size=7), st.binary(max_size=7))
def test_key_is_hidden_anywhere_in_base64(before, after):
    assert hide(base64.b64encode(before + KEY.encode() + after), SECRETS).count(b"*") >= len(KEY) * 4 // 3 - 1


def test_a_stand_in_for_a_key_spoils_no_text():
    assert hide(b"none of this", spellings(["none"])) == b"none of this"


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        (rb'{"access_token" : "ab\/c", "n": 1}', b'{"access_token" : "*****", "n": 1}'),
        (b'{"tokens":{"refreshToken":"abc","id_token":""}}', b'{"tokens":{"refreshToken":"***","id_token":""}}'),
        (b"access_token=abc&scope=x&refresh_token=de", b"access_token=***&scope=x&refresh_token=**"),
        (b'{"invalid_token":"why","patch":"f(api_key=key)"}', b'{"invalid_token":"why","patch":"f(api_key=key)"}'),
    ],
)
@given(cuts=cuts)
def test_tokens_are_hidden_and_nothing_else(reply, shown, cuts):
    assert in_pieces(TokenFilter(), reply, cuts) == shown
