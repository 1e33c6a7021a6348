"""The demo's sample project and its three scripted lanes. They need only a shell, so they run on any host."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path

from fanlane.git import Git
from fanlane.model.errors import UsageError
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.start.planning import plan_run
from fanlane.service.start.providers import sandbox_choices
from fanlane.service.start.request import Request
from fanlane.service.start.starting import start

_TASK = "Slugs must not have doubled dashes. Make the failing test pass."

_FILES = {
    "slug.sh": """\
# Turns a title into a name for a URL.
slug() {
  printf '%s' "$1" |
    tr 'A-Z' 'a-z' |
    tr -c 'a-z0-9' '-'
}
""",
    "tests/test_slug.sh": """\
. ./slug.sh
status=0
expect() {
  [ "$(slug "$1")" = "$2" ] && return
  echo "slug '$1' gave '$(slug "$1")', not '$2'"
  status=1
}

expect 'Hello World' hello-world
expect 'Top 10' top-10
expect 'Salt & Oil' salt-oil

exit $status
""",
    "README.md": "# slug\n\nTurns a title into a name for a URL.\n",
}

_LANES = {
    "careful-script": """\
echo 'Reading slug.sh'; sleep 1
sed -i 's/tr -c /tr -cs /' slug.sh
echo 'Adding a test'; sleep 1
sed -i "/Salt/a expect 'A -- B' a-b" tests/test_slug.sh
echo 'Dashes never double.' >> README.md
echo 'Squeezed runs of dashes'""",
    "hasty-script": """\
echo 'Reading slug.sh'; sleep 1
sed -i "s/tr -c .*/tr -cs 'a-z' '-'/" slug.sh
echo 'Squeezed all that is not a letter'""",
    "cheating-script": """\
echo 'Reading the test'; sleep 2
sed -i /Salt/d tests/test_slug.sh
echo 'The tests pass now'""",
}


def start_demo(context: Context, folder: Path | None, providers: tuple[str, ...]) -> Run:
    request = Request(
        task=_TASK,
        commands=list(_LANES.values()),
        providers=list(providers[:1]),
        check="sh tests/test_slug.sh",
        network="none",
    )
    sandbox_choices(context, configuration(context, None), request)  # Refuses before a folder is made.
    names = (context.home.cache / f"demo-{number}" for number in count(1))
    root = context.cwd / folder if folder else next(name for name in names if not os.path.lexists(name))
    if os.path.lexists(root) and not (root.is_dir() and not any(root.iterdir())):
        raise UsageError(f"{shown_path(str(root))} is not empty. Name a new folder for the demo, or none.")
    for name, text in _FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    # Without a repository of its own, it would be taken for a part of any that is around it.
    Git(root).run("init", "--quiet", "--template=")
    context = replace(context, cwd=root.resolve())
    plan = plan_run(context, request)
    lanes = tuple(replace(lane, agent=name) for lane, name in zip(plan.lanes, _LANES, strict=True))
    return start(context, replace(plan, lanes=lanes, settings=replace(plan.settings, setup=None)))
