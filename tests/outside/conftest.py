"""What lives outside a project's folder, through the real `fanlane`."""

import pytest


@pytest.fixture
def at_home(user):
    """Writes files by their path from the home folder."""
    return lambda files: user.write({user.home / name: text for name, text in files.items()})


@pytest.fixture
def in_lane(user):
    """Gives what a command prints in a new lane."""

    def output(command, *options):
        user.run(f"{{ {command}; }} > seen 2>&1; echo end >> seen", options=options)
        return "".join(hunk["new_text"] for hunk in user.hunks() if hunk["path"] == "seen").removesuffix("end\n")

    return output


@pytest.fixture
def card(user):
    return lambda: " ".join(user.fanlane("authority", "last", "A").split())


@pytest.fixture
def on_path(user, tools):
    def add(*folders):
        user.env["PATH"] = ":".join([*(str(tools / folder) for folder in folders), user.env["PATH"]])

    return add
