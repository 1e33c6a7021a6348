"""A request that waits at the gate. It can be approved only where it is shown."""

from fanlane.model.agent import DENY, Question
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.views.actions import action


def document(run: Run, lane: Lane, text: str) -> str:
    return f"Lane {lane.id} of run {run.id} waits to send this.\nWhat stands behind a bar is the lane's text.\n\n{text}"


def whole(run: Run, lane: Lane, question: Question, text: str) -> wire.Reply:
    assert question.request
    host, name = question.request.host, f"Lane {lane.id} of run {run.id}"
    ways = (("deny", "Deny", DENY), ("approve", "Approve", question.approval))
    return wire.Reply(
        message=f"{name} waits to send this to {host}",
        document=wire.Document(
            title=f"Request {question.id} of lane {lane.id}",
            language="text",
            text=document(run, lane, text),
            run=run.id,
        ),
        actions=[
            action(id, title, "answer", run=run.id, lane=lane.id, text=answer, question=question.id)
            for id, title, answer in ways
        ],
        is_choice=True,
    )


def in_a_terminal(run: Run, lane: Lane, question: Question) -> list[str]:
    assert question.request
    reading = f"To read all of it, with its headers: fanlane answer {run.id} {lane.id}"
    opening = [f"  {line}" for line in question.request.opening]
    return [f"Lane {lane.id} waits to send this:", *opening, reading, *commands(run, lane, question)]


def commands(run: Run, lane: Lane, question: Question) -> list[str]:
    assert question.request
    command = f"fanlane answer {run.id} {lane.id}"
    return [
        f"To deny it: {command} deny --question {question.id}",
        f"To send it to {question.request.host}: {command} approve --question {question.id}",
    ]
