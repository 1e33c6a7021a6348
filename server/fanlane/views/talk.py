"""Comments, follow-ups and conversations on the wire."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fanlane.model.comment import Comment
from fanlane.model.lane import Lane
from fanlane.model.run import Run, Tally
from fanlane.model.text import counted, encodable, one_line, printable, shown_path
from fanlane.protocol import wire
from fanlane.views import markdown, words
from fanlane.views.actions import action, follow_up_action, lane_actions, waiting_actions

if TYPE_CHECKING:
    from fanlane.service.lanes.conversation import Entry
    from fanlane.service.lanes.sending import Outcome, Sent

type Uris = Callable[[Path], str]

_OUTCOMES: "dict[Outcome, str]" = {
    "started": "Sent to {lanes}.",
    "steered": "It reached {lanes} in mid-turn.",
    "steering": "It is on its way into the turn of {lanes}. If the agent does not take it, it gets the next turn.",
    "waiting": "It waits for the present turn of {lanes} to end.",
    "cannot steer": "It waits for the present turn of {lanes} to end, as that turn cannot be steered.",
}
_BESIDE_A_CONVERSATION = (
    "steer",
    "allow",
    "implement",
    "review",
    "diff",
    "diff-since-seen",
    "refresh",
    "fork",
    "log",
    "cancel",
)
_SPEAKERS = {"user": "You", "waiting": "Waiting", "thought": "Thought", "plan": "Plan"}


def sent(done: "Sent") -> wire.Reply:
    lanes = defaultdict(list)
    for lane, outcome in done.outcomes.items():
        lanes[outcome].append(lane)
    said = [text.format(lanes=words.lanes_named(lanes[name])) for name, text in _OUTCOMES.items() if name in lanes]
    said += [f"It has {counted(done.comments, 'comment')}."] if done.comments else []
    held = [lane.id for lane in done.run.lanes if lane.held_back and lane.id in done.outcomes]
    said += [f"An earlier follow-up to {words.lanes_named(held)} is still held back."] if held else []
    return wire.Reply(message=" ".join(said))


def dropped(texts: Sequence[str]) -> wire.Reply:
    return wire.Reply(message=f"Dropped {counted(len(texts), 'follow-up')}:", lines=list(map(one_line, texts)))


def place(comment: Comment) -> str:
    return f"{shown_path(comment.path)}:{comment.start + 1}"


def commented(comment: Comment) -> wire.Reply:
    who = f"lane {comment.lane}" if comment.lane else "every lane"
    return wire.Reply(message=f"Comment {comment.id} on {place(comment)} goes to {who} with its next follow-up.")


def comments_view(run: Run, comments: Sequence[Comment], listeners: Sequence[Lane], uri: Uris) -> wire.Comments:
    views = [
        wire.Comment(
            id=each.id,
            lane=each.lane,
            hunk=each.hunk,
            uri=uri(run.root / each.path),
            path=encodable(each.path),
            start=each.start,
            end=each.end,
            text=each.text,
        )
        for each in comments
    ]
    return wire.Comments(run=run.id, comments=views, actions=list(_ways_to_send(run, comments, listeners)))


def _ways_to_send(run: Run, comments: Sequence[Comment], listeners: Sequence[Lane]) -> Iterator[wire.Action]:
    counts = {lane.id: count for lane in listeners if (count := sum(each.waits_for(lane) for each in comments))}
    prompt = "Anything to add to the comments?"
    if len(counts) > 1:
        title = f"Send {counted(len(comments), 'comment')} to {words.lanes_named(counts)}"
        yield follow_up_action("send-comments", title, prompt, run, None)
    for name, count in counts.items():
        title = f"Send {counted(count, 'comment')} to lane {name}"
        yield follow_up_action("send-comments", title, prompt, run, run.lane(name))


def conversation_view(
    run: Run, lane: Lane, entries: Sequence["Entry"], earlier: int, tally: Tally, uri: Uris
) -> wire.Conversation:
    shown = [_entry(run, lane, each, uri) for each in entries]
    if lane.spec.installed and not lane.has_ended and not any(it.is_own and it.turn == lane.turn for it in entries):
        shown.append(wire.Entry(turn=lane.turn, kind="user", text=printable(lane.prompt)))
    for turn, each in enumerate(lane.waiting, lane.turn + 1):
        actions = list(waiting_actions(run, lane)) if each is lane.waiting[-1] else []
        shown.append(wire.Entry(turn=turn, kind="waiting", text=printable(each.text), actions=actions))
    offered = {each.id: each for each in lane_actions(run, lane, tally)}
    reply = offered.get("answer")
    if reply and lane.question and lane.question.request:
        # Not as the reply's buttons, where a second click could approve the next request.
        text = "\n".join(("It waits to send this:", *lane.question.request.opening))
        shown.append(wire.Entry(turn=lane.turn, kind="notice", text=text))
        ways = [reply, offered["deny"]]
        shown.append(wire.Entry(turn=lane.turn, kind="notice", text="No answer means no.", actions=ways))
        reply = None
    if reply is None and "follow-up" in offered:
        # A reply may take long to write, and is meant whichever turn the lane has got to by then.
        reply = follow_up_action("follow-up", offered["follow-up"].title, f"Reply to lane {lane.id}", run, lane)
    return wire.Conversation(
        run=run.id,
        lane=lane.id,
        title=f"Lane {lane.id} ({words.agent(lane)}) of run {run.id}",
        entries=shown,
        earlier=earlier,
        reply=reply,
        actions=[offered[name] for name in _BESIDE_A_CONVERSATION if name in offered],
    )


def _entry(run: Run, lane: Lane, entry: "Entry", uri: Uris) -> wire.Entry:
    links = [
        wire.FileLink(label=each.label, uri=uri(run.root / each.path), path=encodable(each.path), line=each.line)
        for each in entry.mentions
    ]
    fields: dict[str, Any] = {"kind": entry.kind, "text": entry.text}
    if entry.kind == "end":
        whose = "Turn" if entry.is_own else "Before the fork, turn"
        fields = {"kind": "notice", "text": f"{whose} {entry.turn} {entry.text}"}
        if entry.is_own and entry.turn in lane.saved_turns and not lane.is_busy and not lane.next_up:
            title = f"Rewind lane {lane.id} to the end of turn {entry.turn}"
            fields["actions"] = [action("rewind", title, "rewind", run=run.id, lane=lane.id, turn=entry.turn)]
    elif entry.kind == "tool" and not entry.text:
        fields["text"] = "Output"
    return wire.Entry(turn=entry.turn, output=entry.output, links=links, **fields)


def conversation_page(conversation: wire.Conversation) -> wire.Document:
    """For an editor with no plugin. An agent's Markdown stays text."""
    blocks = []
    for entry in conversation.entries:
        if entry.kind in ("tool", "notice"):
            output = [markdown.fenced(entry.output, "text")] if entry.output else []
            blocks.append([f"- {markdown.escaped(entry.text)}", *output])
        else:
            blocks.append([f"**{_SPEAKERS.get(entry.kind, 'Agent')}**", "", markdown.fenced(entry.text, "text")])
    return markdown.page(conversation.title, *blocks, run=conversation.run)
