from hypothesis import given
from hypothesis import strategies as st

from fanlane.agents.transcript import Transcript
from fanlane.agents.transcript_reading import last_words, turns
from fanlane.model.agent import Message, Notice, Output, Plan, Thought, ToolUse, TurnResult, UserMessage
from fanlane.model.text import printable


def written(path, events, limit=1 << 20):
    with Transcript(path, limit) as transcript:
        transcript.begin("Fix it")
        for event in events:
            transcript.tell(event)
        transcript.end(TurnResult(True, ""))
    return path.read_bytes().decode(), transcript.last_action


def test_pieces_join_and_turns_add_up(tmp_path):
    events = [
        Thought("Hm"),
        Message("I will "),
        Message("test.\nNow"),
        ToolUse("pytest"),
        Output("1 pas"),
        Output("sed"),
    ]
    turn = "> Fix it\n\n  ~ Hm\n  I will test.\n  Now\n* pytest\n  | 1 passed\n= done\n"
    assert written(tmp_path / "log", events) == (turn, "pytest")
    assert written(tmp_path / "log", events)[0] == f"{turn}\n# Lane A, turn 1\n{turn}"
    assert (tmp_path / "log").stat().st_mode & 0o777 == 0o600


def test_a_commands_last_action_is_its_last_line(tmp_path):
    assert written(tmp_path / "log", [Output("one\ntw"), Output("o\n"), Output("\n")])[1] == "two"


def test_a_full_transcript_keeps_actions_and_the_end(tmp_path):
    flood = [Output(f"line {number}\n") for number in range(5000)]
    text, _ = written(tmp_path / "log", [*flood, Notice("Retrying.")], limit=1000)
    assert "! The transcript is full." in text
    assert "! Retrying.\n" in text
    assert "line 2000\n" not in text
    assert text.endswith("  | line 4999\n= done\n")


def test_the_bound_is_in_bytes_whatever_is_printed(tmp_path):
    written(tmp_path / "log", [Output("\U0001f600\x00" * 900 + "\n"), ToolUse("\x00" * 5000)] * 2000, limit=10_000)
    assert (tmp_path / "log").stat().st_size < 400_000


pieces = st.lists(st.sampled_from(["\n", "\r", "= done", "> ", "! x", "\x1b", "\udcff", "\u2028", "a"])).map("".join)


@given(st.lists(st.builds(lambda kind, text: kind(text), st.sampled_from([Message, Thought, Output]), pieces)))
def test_no_line_of_a_lanes_can_pass_for_one_of_fanlanes(tmp_path_factory, events):
    text, _ = written(tmp_path_factory.mktemp("transcript") / "log", events)
    assert printable(text) == text
    assert [line for line in text.splitlines() if line and not line.startswith("  ")] == ["> Fix it", "= done"]


words = st.lists(
    st.sampled_from(["\n", "| a", "~ b", ": c", "# Lane A, turn 9", "> d", "+ Plan", "e" * 2100]), max_size=6
)


@given(words.map("".join).filter(str.strip))
def test_a_transcript_reads_back_as_it_was_said(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("transcript") / "log"
    pieces = Message(text[:1]), Message(text[1:])
    with Transcript(path) as transcript:
        for lane, turn in (("A", 1), ("B", 4)):
            transcript.begin(text, lane, turn)
            for event in (Plan(text), Message(text), Output("out\n"), UserMessage(text), *pieces):
                transcript.tell(event)
            transcript.end(TurnResult(True, ""))
    text = text.strip("\n")
    said = [("user", text), ("plan", text), ("message", text), ("tool", ""), ("user", text), ("message", text)]
    assert [(turn.lane, turn.number) for turn in turns(path)] == [(None, 1), ("B", 4)]
    assert [(each.kind, each.text) for each in turns(path)[1].said] == [*said, ("end", "done")]
    assert last_words(path) == (text, text)


def test_the_last_words_are_the_last_turns_last_message_or_else_its_output(tmp_path):
    path = tmp_path / "transcript"
    with Transcript(path) as transcript:
        transcript.begin("a task")
        for event in (
            Message("Looking."),
            ToolUse("Read f"),
            Output("text\n"),
            Thought("So."),
            Message("Done.\n\n| a |"),
        ):
            transcript.tell(event)
        transcript.end(TurnResult(True, "", None))
        assert last_words(path).summary == "Done.\n\n| a |"
        transcript.begin("more")
        transcript.tell(Output("".join(f"{number}\n" for number in range(50_000))))
    assert last_words(path).summary.split() == [str(number) for number in range(49_990, 50_000)]
