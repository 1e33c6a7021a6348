"""Drafts a commit's message, and a name for its branch."""

import re

from fanlane.agents.transcript_reading import turns
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.service.context import Context

_SUBJECT = 72
_OPENING = re.compile(r"^(?:#+ *(?:summary\b)?|done\b[.!:]?|I(?:['’]ve| have)? (?=\w+ed\b)|\s)+", re.IGNORECASE)  # noqa: RUF001
_SENTENCE = re.compile(r"(.+?)(?:[.!:](?:\s+|$)|\n\s*|$)")
# A colon ends none of a task's, which may begin with `fix:` or a file's name.
_ASKED = re.compile(r"(.+?)(?:[.!](?:\s|$)|:?\s*(?:\n|$))")


def drafted_message(context: Context, run: Run, lanes: list[Lane], is_partial: bool) -> str:
    """`lanes` are those that the hunks are from, the one with most first."""
    agents = [lane for lane in lanes if lane.spec.installed and lane.spec.installed.mode != "command"]
    past = turns(context.home.lane(run.id, agents[0].id).transcript) if agents else []
    # A follow-up's summary tells only of its own turn.
    said = ([each.text for each in turn.said if each.kind == "message" and each.text.strip()] for turn in past)
    summaries = [_OPENING.sub("", messages[-1].strip()) for messages in said if messages]
    summary = "\n\n".join(each[0].upper() + each[1:] for each in summaries[-bool(run.facts.committed) :] if each)
    caveat = "The summary is of the lane's whole work, of which this commit has a part."
    subject, body = parted(summary, run.facts.task)
    return "\n\n".join(filter(None, (subject, body, caveat if is_partial and body else "")))


def parted(summary: str, task: str) -> tuple[str, str]:
    """The summary's first sentence is the subject if it makes one. If not, the task's is."""
    summary = _OPENING.sub("", summary.strip())
    summary = summary[:1].upper() + summary[1:]
    first = _SENTENCE.match(summary)
    if first and len(first[1]) <= _SUBJECT and len(first[1].split()) >= 3:
        return first[1].replace("**", ""), summary[first.end() :]
    asked = _ASKED.match(task.strip())
    return one_line(asked[1] if asked else "Take a lane's work", _SUBJECT), summary


def drafted_branch(message: str) -> str:
    return "-".join(re.findall(r"\w+", message.partition("\n")[0].lower())[:5]) or "lane"
