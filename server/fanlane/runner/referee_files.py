"""The folder from which a referee reads the lanes' work, and the script with which it runs each."""

import shlex
import shutil
from collections.abc import Iterator

from fanlane.agents.transcript_reading import turns
from fanlane.compare.execution import Work
from fanlane.compare.parts import part
from fanlane.fs.remove import remove_tree
from fanlane.model.attachment import FOLDER
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.runner.anonymity import Anonymity
from fanlane.runner.given import LANES, target
from fanlane.runner.referee import instructions, judged_lanes, task_attachments
from fanlane.store.store import Store

# A lane's code is tried in the project's own folder, as virtualenvs and builds know it by its path.
_TRY = """\
#!/bin/sh
# usage: sh try.sh LANE [COMMAND...]    Runs COMMAND, or else the tests, with that lane's code.
code={folder}/$1.code.diff
[ -f "$code" ] || {{ echo "usage: sh $0 LANE [COMMAND...]. The lanes are: {lanes}" >&2; exit 2; }}
shift
exec 9<"$0"; flock 9  # Two lanes' code must not be in the files at once.
apply() {{ [ ! -s "$code" ] || git -C {root} apply --whitespace=nowarn "$@" "$code"; }}
apply || {{ echo "That lane's code does not apply. Take back your own edits to the code." >&2; exit 2; }}
trap 'apply -R' EXIT
trap 'exit 130' HUP INT TERM
export PYTHONDONTWRITEBYTECODE=1  # Python takes a file of the same size and second for unchanged.
[ $# -gt 0 ] || set -- sh -c {check}
"$@" 9<&-
"""


def give_lanes(store: Store, run_id: str, referee: Lane) -> None:
    """Before each of its turns, so that it reads the lanes as they are by then."""
    run = store.runs.get(run_id)
    if run is None:
        return
    home, blobs, check = store.home.lane(run.id, referee.id), store.home.objects(run.id), run.facts.settings.check or ""
    lanes = judged_lanes(run)
    results = {lane.id: store.hunks.result(run.id, lane.id) for lane in lanes}
    changes = [change for each in results.values() for change in each]
    hidden = Anonymity((lane.spec for lane in run.lanes), run.facts.task, changes, blobs)
    remove_tree(folder := home.given / LANES)
    folder.mkdir(parents=True)
    for lane in lanes:
        code = part(Work(results[lane.id]), blobs, check).code
        for name, some in ((f"{lane.id}.patch", results[lane.id]), (f"{lane.id}.code.diff", code)):
            with (folder / name).open("wb") as file:
                file.writelines(hidden.patch(some))
        about = hidden.text("\n\n".join(_about(store, run, lane)))
        (folder / f"{lane.id}.md").write_text(f"# Lane {lane.id}\n\n{about}\n", errors="replace")
    script = _TRY.format(
        folder=target(LANES), lanes=" ".join(results), root=shlex.quote(str(run.root)), check=shlex.quote(check)
    )
    (folder / "try.sh").write_text(script, errors="surrogateescape")
    (folder / "README.md").write_text(f"{instructions(run, referee.spec)}\n", errors="replace")
    for each in task_attachments(store, run) if referee.turn == 1 else ():
        (home.given / FOLDER).mkdir(exist_ok=True)
        shutil.copyfile(each, home.given / FOLDER / each.name)
    store.runs.update_lane(run.id, referee.id, read=tuple(results))


def _about(store: Store, run: Run, lane: Lane) -> Iterator[str]:
    if lane.state != "done":
        yield "It did not finish."
    said = (each for turn in turns(store.home.lane(run.id, lane.id).transcript) for each in turn.said)
    if later := [each.text for each in said if each.kind == "user"][1:]:
        yield "## What it was told after the task"
        yield from later
    yield "## Its own summary"
    yield lane.summary or "It gave none."
    yield "## The tests, its own included"
    yield f"{lane.check.state}: {lane.check.reason}" if lane.check else "It was not tested."
