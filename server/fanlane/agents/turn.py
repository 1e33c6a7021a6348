"""One turn of a conversation, as each protocol's driver sees it."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.agents.process import Tail
from fanlane.model.agent import Event, Notice, Output, Plan, Question, SessionStarted, TurnResult
from fanlane.model.attachment import Attachment
from fanlane.model.text import counted, one_line

type Steer = Callable[[str], Awaitable[bool]]
"""Offers words to the running turn, and says whether it took them."""

REFUSED = "the model refused"
OUT_OF_TOKENS = "the model reached its token limit"

# The first that matches an agent's own words names the cause.
_CAUSES = (
    ("an unpaid key cannot use this model; ask for gemini:flash", r"free_tier\w*, limit: 0\b"),
    ("out of quota or credit", r"credit balance|insufficient.quota|usage.?limit|billing"),
    (OUT_OF_TOKENS, r"output token maximum|max_output_tokens|context window|prompt is too long"),
    (REFUSED, r"content.filter"),
    ("rate limited", r"\b429\b|rate.?limit|too many requests|resource.exhausted"),
    ("the key was refused", r"\b401\b|unauthori[sz]ed|authenticat|(invalid|incorrect).{0,8}key|key not valid"),
    ("TLS failed", r"certificate|\bssl\b|\btls\b"),
    ("the API is overloaded", r"\b(503|529)\b|overloaded"),
)


@dataclass
class Turn:
    workdir: Path
    prompt: str
    session: str | None
    tell: Callable[[Event], None]
    ask: Callable[[Question], Awaitable[str]]
    unattended: bool
    images: Sequence[Attachment] = ()
    on_prompted: Callable[[Steer], None] = lambda steer: None
    """Called once, if the turn can be steered from then on."""
    stderr: Tail = field(default_factory=Tail)
    denied_edit: str | None = None
    failed_edit: str | None = None
    """An edit that failed, until a later edit or command has worked."""
    denials: int = 0
    resumed_nothing: bool = False

    def started(self, session: str) -> None:
        # The id comes from the lane, and goes back on a command line.
        if re.fullmatch(r"[!-,.-~][!-~]{0,255}", session):
            self.session = session
            self.tell(SessionStarted(session))

    def shortened(self, title: str) -> str:
        return title.replace(f"{self.workdir}/", "")

    def planned(self, steps: Iterable[tuple[str, bool]]) -> None:
        """Each step comes with whether it is done."""
        if text := "".join(f"- [{'x' if is_done else ' '}] {step}\n" for step, is_done in steps):
            self.tell(Plan(text))

    def forgot(self, why: str) -> None:
        self.resumed_nothing = True
        self.tell(Notice(f"The agent has the lane's files but not the conversation so far: {why}"))

    def retrying(self, status: object) -> None:
        self.tell(Notice(f"Retrying after {f'status {status}' if status else 'a failed connection'}."))

    def show_stderr(self) -> None:
        """For an agent that could not say what went wrong. Otherwise its stderr is only noise."""
        if self.stderr.text.strip():
            self.tell(Output(self.stderr.text))

    def finished(self) -> TurnResult:
        """The outcome of a turn that the agent calls a success."""
        if self.denied_edit is not None:
            return self.failed(f"an edit was denied: {self.denied_edit}")
        if self.failed_edit is not None:
            return self.failed(f"its last edit failed: {self.failed_edit}")
        remarks = [f"{counted(self.denials, 'request')} denied"] if self.denials else []
        remarks += ["it began a new conversation"] if self.resumed_nothing else []
        return TurnResult(True, "; ".join(remarks), self.session)

    def failed(self, reason: str) -> TurnResult:
        return TurnResult(False, one_line(reason), self.session)

    def failed_with(self, error: str) -> TurnResult:
        """The outcome of an error in the agent's words, led by its cause in fanlane's."""
        cause = next((cause for cause, pattern in _CAUSES if re.search(pattern, error[:4000], re.IGNORECASE)), None)
        return self.failed(f"{cause}: {error}" if cause else error or "the agent failed and gave no reason")
