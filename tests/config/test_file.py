import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlane.config.file import read_config
from fanlane.model.errors import UsageError

GOOD = 'time_limit = "1h30m"\n\n[network]\nallow = ["Docs.Example.Test"]\n'


def read(folder, content):
    (folder / "config.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_config(folder / "config.toml").config


@pytest.mark.parametrize("content", [GOOD, GOOD.replace("\n", "\r\n"), GOOD.rstrip(), GOOD.encode("utf-8-sig")])
def test_it_is_read_however_an_editor_saved_it(tmp_path, content):
    config = read(tmp_path, content)
    assert (config.time_limit, config.network.allow) == (5400, ["docs.example.test"])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("# first\nprovider = podman\n", ":2: this is not valid TOML"),
        ('check = """open\n\n', ":1: this is not valid TOML"),
        (GOOD.encode("utf-16"), ":1: this is not UTF-8. Save the file as UTF-8."),
        (b"# first\n# caf\xe9\n", ":2: this is not UTF-8"),
        ("\ntimelimit = 3\n", ":2: timelimit: There is no such key. Did you mean `time_limit`?"),
        ('[network]\ncheck = "make"\n', ":2: network.check: This key does not belong in this table."),
        ('[network]\npreset = "model"\nallow = "one.test"\n', ":3: network.allow: It must be a list."),
        ('[network]\nallow = [\n  "https://one.test",\n]\n', ":2: network.allow: 'https://one.test' is not a host."),
        ('[network.routes]\n"a.test" = "*.b.test"\n', ":1: network.routes: The route to"),
        ('[prices."gpt-5.5"]\ninput = 1\n', ":1: prices.gpt-5.5.output: This key is missing."),
        ('[credentials.a]\nenv = "A"\n[credentials.b]\nenv = "sk-1"\n', ":4: credentials.b.env: It must be the name"),
        ('[agents.a]\nacp = ["a"]\ncommand = "b"\n', ":1: agents.a: An agent has `acp` or `command`."),
        ("memory = 4\n", ":1: memory: '4' is not a size."),
        ("parallel = true\n", ":1: parallel: It must be an integer."),
        ("network = 3\n", ":1: network: It must be a table."),
        ("check = 3\n", ":1: check: It must be a string."),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, content, said):
    with pytest.raises(UsageError) as refusal:
        read(tmp_path, content)
    assert f"config.toml{said}" in str(refusal.value)


def test_a_fifo_and_a_huge_file_are_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with pytest.raises(UsageError, match="not a regular file"):
        read_config(tmp_path / "fifo")
    with pytest.raises(UsageError, match="larger than 1 MB"):
        read(tmp_path, "#" * (2 << 20))


PIECES = ["[", "]", "network", "agents", ".", "allow", "memory", " = ", '"', '"""', "'", "\n", "1", "{", "}", "\\", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_is_a_config_or_a_refusal_with_a_line(tmp_path, text):
    try:
        read(tmp_path, text)
    except UsageError as refusal:
        line = int(str(refusal).split(":")[1])
        assert 1 <= line <= text.count("\n") + 1
