"""What the user can do now. Editors offer these as they are, so a new feature needs no change to them."""

from collections.abc import Iterator, Mapping
from typing import Any

from fanlane.model.agent import DENY
from fanlane.model.lane import Lane
from fanlane.model.run import Run, Tally
from fanlane.protocol.wire import Action, Input
from fanlane.service.confirming import stage
from fanlane.service.review.comparing import Ranking
from fanlane.service.review.unneeded import obstacle
from fanlane.views import preview_actions, unneeded, words


def action(
    id: str, title: str, verb: str, ask: Input | None = None, *, confirm: bool = False, **arguments: Any
) -> Action:
    return Action(id=id, title=title, command=f"fanlane.{verb}", arguments=arguments, input=ask, confirm=confirm)


def _offered_for(run: Run, lane: str | None, verb: str) -> dict[str, Any]:
    """A verb that changes something is for the lanes as the user saw them."""
    is_decision = verb in ("accept", "reject", "branch", "export")
    is_bound = is_decision or verb in ("followUp", "fork", "cancel", "discard")
    return {"offered_for": stage(run, lane, with_work=is_decision)} if is_bound else {}


def _naming(run: Run, ask: Input | None) -> Input | None:
    """Every run has a lane A, so a prompt says which run it is about."""
    return ask and ask.model_copy(update={"prompt": f"Run {run.id}: {ask.prompt}"})


def follow_up_action(id: str, title: str, prompt: str, run: Run, lane: Lane | None, **more: Any) -> Action:
    """Without a lane, it is to every one. Its text may be empty, as comments may wait."""
    ask = Input(argument="text", prompt=prompt, kind="message", may_be_empty=True)
    cap, spent = (lane.spec.policy.budget, lane.usage.cost) if lane else (None, None)
    if cap and spent and spent >= cap:
        title, more = f"{title}, and raise its budget to {words.money(spent + cap)}", {**more, "budget": spent + cap}
    whom: dict[str, Any] = {"lane": lane.id} if lane else {}
    return action(id, title, "followUp", _naming(run, ask), run=run.id, **whom, refresh="ask", **more)


def waiting_actions(run: Run, lane: Lane) -> Iterator[Action]:
    if lane.held_back:
        title = f"Send what is held back for lane {lane.id}"
        yield action("send-held-back", title, "followUp", run=run.id, lane=lane.id, held_back=True, refresh="ask")
    if lane.waiting:
        title = f"Drop the follow-ups that wait for lane {lane.id}"
        yield action("drop-waiting", title, "followUp", run=run.id, lane=lane.id, drop=True)


def _follow_ups(run: Run, lane: Lane) -> Iterator[Action]:
    name = f"lane {lane.id}"
    if not lane.has_ended:
        yield follow_up_action(
            "follow-up", f"Follow up with {name} after its turn", f"What should {name} do next?", run, lane
        )
        if lane.spec.installed and lane.spec.installed.mode == "acp" and lane.state != "checking":
            yield follow_up_action("steer", f"Steer {name} now", f"What should {name} know now?", run, lane, steer=True)
    elif not lane.is_held:
        seen = _offered_for(run, lane.id, "followUp")
        yield follow_up_action("follow-up", f"Follow up with {name}", f"What should {name} do next?", run, lane, **seen)
    yield from waiting_actions(run, lane)


def lane_actions(run: Run, lane: Lane, tally: Tally) -> Iterator[Action]:
    def on_lane(
        id: str, title: str, verb: str, ask: Input | None = None, *, confirm: bool = False, **more: Any
    ) -> Action:
        named = {"run": run.id, "lane": lane.id, **_offered_for(run, lane.id, verb), **more}
        return action(id, title.format(lane=f"lane {lane.id}"), verb, _naming(run, ask), confirm=confirm, **named)

    has_agent = lane.spec.installed is not None and not run.facts.settings.direct
    if (question := lane.question) and question.request:
        yield on_lane("answer", "Read the request of {lane}", "answer", question=question.id)
        yield on_lane("deny", "Deny the request of {lane}", "answer", text=DENY, question=question.id)
    elif question:
        kind = "line" if question.free_text or not question.options else "choice"
        ask = Input.model_validate(
            {"argument": "text", "prompt": question.text, "kind": kind, "options": question.options}
        )
        yield on_lane("answer", "Answer {lane}", "answer", ask, question=question.id)
    if lane.unstarted and not lane.is_busy:
        yield on_lane("start-lane", "Start {lane}", "startLane")
    if lane.state == "failed" and run.has_spent_its_total:
        yield _budget(run)
    if lane.control:
        yield on_lane("watch", "Watch {lane}", "watch")
        if lane.control == "agent":
            yield on_lane("pause", "Pause {lane}", "pause")
        else:
            yield on_lane("hand-back", "Hand {lane} back to its agent", "handBack")
        if lane.control != "user":
            yield on_lane("take-over", "Take over the browser of {lane}", "takeOver")
    if lane.denied:
        ask = Input(argument="host", prompt=f"Let lane {lane.id} reach", kind="choice", options=list(lane.denied))
        yield on_lane("allow", "Allow a host for {lane}", "allow", ask)
    if run.facts.settings.plan and lane.state == "done":
        yield on_lane("implement", "Edit the plan of {lane}, and fan it out", "implement")
    if tally.offered:
        yield on_lane("review", "Review {lane}", "review")
    if tally.offered or lane.state in ("running", "blocked"):
        yield on_lane("diff", "Show the diff of {lane}", "diff")
    if tally.offered and lane.turn > 1:
        yield on_lane("diff-since-seen", "Show what {lane} changed since you looked", "diff", since_seen=True)
    if lane.has_ended and tally.open:
        yield on_lane("accept", "Accept all of {lane}", "accept", confirm=True)
        yield on_lane("reject", "Reject all of {lane}", "reject")
    yield from unneeded.actions(run, lane, tally)
    if tally.rejected:
        yield on_lane("restore", "Offer the rejected hunks of {lane} again", "restore")
    if lane.spec.installed and not lane.unstarted:
        yield on_lane("conversation", "Show the conversation with {lane}", "conversation")
        yield on_lane("log", "Show the transcript of {lane}", "log")
        yield on_lane("network", "Show the network log of {lane}", "log", network=True)
    yield from preview_actions.of_lane(run, lane)
    if lane.check:
        yield on_lane("tests", "Show the test output of {lane}", "log", check=True)
    yield on_lane("authority", "Show the authority card of {lane}", "authority")
    if has_agent:
        yield from _follow_ups(run, lane)
    if not (lane.is_busy or lane.unstarted or run.facts.settings.direct):
        yield on_lane("refresh", "Refresh {lane} onto my newer work", "refresh")
    if lane.saved_turns and not lane.is_busy:
        yield on_lane("rewind", "Rewind {lane} to an earlier turn", "rewind")
    if has_agent and lane.footprint and not lane.is_referee:
        yield on_lane("fork", "Fork {lane}", "fork", _text(f"What should the fork of lane {lane.id} do?"))
    if not (run.facts.settings.direct or lane.unstarted):
        yield on_lane("shell", "Open a shell in {lane}", "shell")
    if lane.has_ended and tally.offered:
        if others := [each.id for each in run.lanes if each.id != lane.id and each.files]:
            ask = Input(argument="against", prompt=f"Compare lane {lane.id} with", kind="choice", options=others)
            yield on_lane("diff-against", "Compare {lane} with another", "diff", ask)
        name = Input(argument="name", prompt="Name of the new branch", kind="line")
        yield on_lane("branch", "Keep {lane} as a branch", "branch", name, confirm=True)
        yield on_lane("export", "Keep {lane} as a folder", "export", confirm=True)
        yield on_lane("worktree", "Keep {lane} as a worktree", "export", confirm=True, worktree=True)
        yield on_lane("patch", "Keep {lane} as a patch", "export", confirm=True, patch=True)
    if lane.is_busy:
        yield on_lane("cancel", "End the sandbox of {lane}" if lane.has_ended else "Cancel {lane}", "cancel")
    yield on_lane("discard", "Discard {lane}", "discard", confirm=True)


def run_actions(run: Run, *, under_review: bool, ranking: Ranking | None = None) -> Iterator[Action]:
    ended, proposing = all(lane.has_ended for lane in run.lanes), [lane for lane in run.lanes if lane.files]

    def on_run(
        id: str, title: str, verb: str, ask: Input | None = None, *, confirm: bool = False, **more: Any
    ) -> Action:
        named = {"run": run.id, **_offered_for(run, None, verb), **more}
        return action(id, title, verb, _naming(run, ask), confirm=confirm, **named)

    if run.facts.settings.plan:
        yield on_run("plans", "Read the plans", "plans")
    if run.tallies:
        yield on_run("review", "Review", "review", best=True)
    if len(run.tallies) > 1:
        yield on_run("review-all", "Review all lanes", "review")
    yield on_run("compare", "Compare the lanes", "compare")
    yield from preview_actions.of_run(run)
    if ranking and ranking.question:
        yield on_run("question", "Say which lanes are right", "question")
    if any(lane.unstarted and not lane.is_busy for lane in run.lanes):
        yield on_run("start-lane", "Start the remaining lanes in turn", "startLane")
    if run.facts.spending.total_budget:
        yield _budget(run)
    if ended and run.facts.settings.check and sum(not lane.is_referee for lane in proposing) > 1:
        yield on_run("referee", "Have a referee write tests that tell the lanes apart", "referee")
    if run.facts.rulings:
        yield on_run("question-undo", "Take back your last answer", "question", undo=True)
    if ended and not run.search and (fit := [lane.id for lane in run.attempts if not obstacle(run, lane)]):
        if ranking and ranking.pick not in fit and proposing[1:]:
            ask = Input(argument="lane", prompt="Leave out the hunks of lane", kind="choice", options=fit)
            yield on_run("unneeded", "Find a lane's hunks that no test needs", "unneeded", ask)
        else:
            yield on_run("unneeded", "Find the pick's hunks that no test needs", "unneeded")
    if ended and len(proposing) > 1:
        yield on_run("agreed", "Accept what most lanes agree on", "accept", confirm=True, agreed=True)
    if run.facts.decisions:
        yield _commit(run)
    yield from _undo_decision(run, run.tallies)
    yield _check(run)
    if not (run.is_running or run.facts.settings.plan):
        yield on_run("check-lanes", "Check the lanes again", "check", _check(run).input, lanes=True)
    if not run.facts.settings.direct and all(lane.spec.installed for lane in run.attempts):
        seen = _offered_for(run, None, "followUp") if ended else {}
        yield follow_up_action("follow-up", "Follow up with every lane", "What should they do next?", run, None, **seen)
    if any(lane.spec.installed for lane in run.attempts):
        yield on_run("again", "Edit the task and run it again", "again")
    if not run.facts.settings.direct and not all(lane.is_busy for lane in run.lanes):
        yield on_run("refresh", "Refresh the lanes onto my newer work", "refresh")
    finished = [lane for lane in run.lanes if lane.has_ended and not (lane.uncollected or lane.unstarted)]
    if finished[1:] and any(lane.spec.installed for lane in finished):
        prompt = "Which lanes? The first is forked, and reads the others"
        ask = Input(argument="lanes", prompt=prompt, kind="lanes", options=[lane.id for lane in finished])
        yield on_run("combine", "Combine lanes", "combine", ask)
    if under_review:
        yield _stop_review()
    if run.is_running or run.search:
        yield on_run("cancel", f"Cancel run {run.id}" if run.is_running else "Stop leaving hunks out", "cancel")
    yield on_run("discard", f"Discard run {run.id}", "discard", confirm=True)


def last_steps(run: Run, tallies: Mapping[str, Tally], only_lane: str | None) -> Iterator[Action]:
    """At the end of a review. `only_lane` is given while the other lanes' hunks are out of view."""
    if any(each.accepted for each in tallies.values()):
        yield _check(run)
    if any(each.accepted for each in tallies.values()) or any(lane.absorbed for lane in run.lanes):
        yield _commit(run)
    others = [lane for lane, tally in tallies.items() if tally.open and lane != only_lane] if only_lane else []
    for lane in (lane for lane in others if lane in run.referees):
        yield action("review-referee", f"Review the tests of referee {lane}", "review", run=run.id, lane=lane)
    if not run.referees.issuperset(others):
        title = "See what the other lanes did"
        yield action("alternatives", title, "review", run=run.id, lane=only_lane, alternatives=True)
    yield from _undo_decision(run, tallies)
    yield _stop_review()


def _check(run: Run) -> Action:
    ask = None if run.facts.settings.check else Input(argument="check", prompt="The test command", kind="line")
    return action("check", "Test the project with the accepted hunks", "check", ask, run=run.id)


def _budget(run: Run) -> Action:
    prompt = f"Run {run.id}: its new total budget in USD. It is {words.money(run.facts.spending.total_budget)}"
    title = f"{'Raise' if run.has_spent_its_total else 'Change'} the total budget"
    return action("budget", title, "budget", Input(argument="amount", prompt=prompt, kind="line"), run=run.id)


def _commit(run: Run) -> Action:
    return action("commit", "Commit what you accepted", "commit", run=run.id)


def _undo_decision(run: Run, tallies: Mapping[str, Tally]) -> Iterator[Action]:
    if any(each.accepted or each.rejected for each in tallies.values()):
        yield action("undo-decision", "Undo the last decision", "undoDecision", run=run.id)


def _stop_review() -> Action:
    return action("stop-review", "Stop reviewing", "review", stop=True)


def workspace_actions(folder: str | None) -> Iterator[Action]:
    where = {"folder": folder} if folder else {}
    patch = Input(argument="patch", prompt="A patch, or a folder of patches", kind="file")
    yield action("undo", "Undo the last accept", "undo", None, confirm=False, **where)
    yield action("undo-log", "Undo an earlier accept", "undo", None, confirm=False, log=True, **where)
    yield action("import", "Import patches as lanes", "import", patch, confirm=False, **where)
    yield action("stats", "Show which agents' work you keep", "stats")
    yield action("install", "Install an agent", "install", None, confirm=False, **where)
    yield action("login", "Give or forget an API key", "login", None, confirm=False, **where)
    yield action("demo", "Run the demo", "demo")
    yield action("agents", "List the agents", "agents", None, confirm=False, **where)
    yield action("trust", "Grant what this project asks for", "trust", None, confirm=True, **where)
    yield action("gc", "Show and free disk space", "gc", confirm=True)
    yield action("doctor", "Check the sandboxes", "doctor")
    yield action("verify", "Run the conformance checks on the sandboxes", "doctor", verify=True)
    yield action("image", "Build the lane image", "image")


def _text(prompt: str) -> Input:
    return Input(argument="text", prompt=prompt, kind="text")
