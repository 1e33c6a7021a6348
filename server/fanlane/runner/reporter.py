"""Writes the events of one lane's agent and of the broker to the store and the transcript."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fanlane.agents.transcript import Transcript
from fanlane.agents.transcript_reading import summary
from fanlane.model import agent, network
from fanlane.model.errors import FanlaneError
from fanlane.model.keys import Keys
from fanlane.model.lane import Lane, LaneState
from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.runner.asking import Asking
from fanlane.runner.gating import FOR_THE_AGENT
from fanlane.runner.preamble import preamble
from fanlane.runner.shielding import in_thread
from fanlane.runner.steerer import Steerer
from fanlane.store.store import Store

if TYPE_CHECKING:
    from fanlane.runner.briefing import Briefing

type Ending = tuple[LaneState, str]

_MOST_DENIED = 50
_PLAN_ONLY = (
    "Do not change any file: edits are thrown away. Read what you need, then end with your plan as your last message: "
    "the approach, the files to change, the steps and how to test it. Another agent will get only the task and that "
    "plan."
)


class Reporter:
    def __init__(
        self,
        store: Store,
        run: str,
        lane: Lane,
        stop: Callable[[LaneState, str], None],
        decide: Callable[[str, bool], None],
    ) -> None:
        """`decide` tells the broker whether a held request is approved."""
        self._store, self._run, self._lane, self._stop = store, run, lane, stop
        self._pending: dict[str, Any] = {}
        self._transcript: Transcript | None = None
        self.asking = Asking(self.report, lambda text: self.on_agent_event(agent.Notice(text)), decide)
        self._denied = dict.fromkeys(lane.denied)
        self._refusals: dict[str, network.VendorRefused] = {}
        self._trouble = ""
        self._unheard: Briefing | None = None
        self.steerer = Steerer(store, run, lane.id, self.on_agent_event)

    @property
    def has_pending(self) -> bool:
        return bool(self._pending)

    def note(self, fields: Mapping[str, object]) -> None:
        """Keeps new values of the lane's fields for the next report, so that a flood costs few transactions."""
        self._pending.update(fields)

    def report(self, change: Callable[[Lane], Lane] = lambda lane: lane) -> None:
        self._store.runs.change_lane(self._run, self._lane.id, lambda lane: change(replace(lane, **self._pending)))
        self._pending = {}

    def enter(self, state: LaneState, reason: str = "") -> None:
        self.report(lambda lane: self.asking.shown_in(lane.entering(state, reason)))

    def begin(self) -> None:
        home = self._store.home.lane(self._run, self._lane.id)
        home.folder.mkdir(parents=True, exist_ok=True)
        self._transcript = Transcript(home.transcript)
        self._transcript.begin(self._lane.prompt, self._lane.id, self._lane.turn)
        self._pending["transcript_size"] = self._transcript.size

    async def prompt(self, run: Run, keys: Keys) -> str:
        """A command gets the user's words and nothing else."""
        lane = self._lane
        if lane.spec.is_command:
            self._pending["to_tell"] = ()
            return lane.prompt
        if lane.turn > 1 or lane.parent or lane.to_tell:
            from fanlane.runner.briefing import briefing

            self._unheard = await in_thread(briefing, self._store, run, lane, keys)
            for line in self._unheard.headlines:
                self.on_agent_event(agent.Notice(f"It is also told: {line}"))
        told = self._unheard.parts if self._unheard else ()
        # A follow-up or a fork goes on with a conversation that has it already.
        for paragraph in () if lane.session or lane.is_referee else preamble(run.facts.settings, lane.spec):
            self.on_agent_event(agent.Notice(f"It is also told: {paragraph}"))
            told = (*told, paragraph)
        told = (*told, FOR_THE_AGENT * run.facts.settings.browser)
        # The user's words come first, as they may be one of the agent's own commands.
        return "\n\n".join(filter(None, (lane.prompt, *told, _PLAN_ONLY * run.facts.settings.plan)))

    def ending(self, outcome: agent.TurnResult, *, is_command: bool) -> Ending:
        """The turn's state and reason. A refusal by the model's API counts, as an exit status need not show it."""
        refusal = next(reversed(self._refusals.values()), None)
        if refusal is None or not (outcome.ok or is_command):
            return "done" if outcome.ok else "failed", outcome.reason
        is_fatal = not outcome.ok or (is_command and refusal.status in (401, 429))
        return "failed" if is_fatal else "done", "; ".join(filter(None, (refusal.reason, outcome.reason)))

    def end(self, ending: Ending, *, has_changes: bool) -> Ending:
        """Closes the transcript. Returns the ending with all that the user should know of it."""
        state, reason = ending
        if state == "timed_out":  # An agent waits out a rate limit or an outage for as long as it may.
            reason = "; ".join((reason, *(each.reason for each in self._refusals.values())))
        denied = f"was denied {', '.join(list(self._denied)[:3])}" if self._denied else ""
        idle = "changed nothing" if state == "done" and not has_changes else ""
        reason = one_line("; ".join(filter(None, (reason, idle, denied, self._trouble))), 600)
        self.steerer.close()
        if self._transcript:
            with suppress(OSError), self._transcript as transcript:
                transcript.end(agent.TurnResult(state == "done", reason))
                path = self._store.home.lane(self._run, self._lane.id).transcript
                self.note({"transcript_size": transcript.size, "summary": summary(path, transcript.start)})
            self._transcript = None
        return state, reason

    def on_agent_event(self, event: agent.Event) -> None:
        if self._unheard and isinstance(event, agent.Message | agent.Thought | agent.ToolUse):
            with suppress(FanlaneError):
                self._unheard.mark_heard(self._store, self._run, self._lane.id)
            self._unheard = None
        if isinstance(event, agent.SessionStarted):
            self._pending["session"] = event.session
        elif self._transcript:
            with suppress(OSError):  # A full disk must not cut the agent off.
                self._transcript.tell(event)
            self.note({"action": self._transcript.last_action, "transcript_size": self._transcript.size})

    def allowed(self, host: str) -> None:
        self._denied.pop(host, None)
        self.on_agent_event(agent.Notice(f"You allowed {host}."))
        self.report(lambda lane: lane.allowing(host))

    def on_broker_event(self, event: network.Event) -> None:
        match event:
            case network.UsageUpdated(usage=usage):
                self._pending["usage"] = usage
            case network.HostDenied(host=host) if len(self._denied) < _MOST_DENIED:
                self._denied[host] = None
                self._pending["denied"] = tuple(self._denied)
                self.on_agent_event(agent.Notice(f"Denied {host}. You can allow it for this lane."))
            case network.RequestHeld(request=request):
                self.asking.hold(request)
            case network.RequestSettled(request=name, settlement=settlement):
                self.asking.settle(name, settlement)
            case network.BudgetReached(reason=reason):
                self._stop("failed", reason)
            case network.VendorRefused(host=host, reason=reason):
                self._refusals[host] = event
                self.on_agent_event(agent.Notice(reason))
            case network.VendorRecovered(host=host):
                self._refusals.pop(host, None)
            case network.BrokerTrouble(reason=reason):
                self._trouble = reason
                self.on_agent_event(agent.Notice(reason))
