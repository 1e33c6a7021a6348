"""The work that would be lost with a lane."""

from fanlane.model.run import Run
from fanlane.model.text import counted
from fanlane.service.context import Context
from fanlane.service.review import placed_hunks


def losses(context: Context, run: Run, lane: str | None) -> list[str]:
    """What discarding would throw away unseen, a line for each such lane. An unsaved accept is not safe yet."""
    placed = [each for each in placed_hunks(context, run) if each.is_open] if run.root.is_dir() else None
    lines = []
    for each in run.chosen(lane):
        tally = run.tallies.get(each.id)
        count = sum(each.id in hunk.offer.lanes for hunk in placed) if placed is not None else tally and tally.open
        if not each.has_ended:
            lines.append(f"Lane {each.id} is still {each.state}.")
        elif each.uncollected:
            lines.append(f"Lane {each.id} has work that could not be collected: {each.reason}")
        elif count:
            lines.append(f"Lane {each.id} has {counted(count, 'hunk')} neither saved in your files nor rejected.")
    return lines
