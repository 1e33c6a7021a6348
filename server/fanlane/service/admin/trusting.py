"""Grants what a project's files ask for, and takes that back."""

import json

from fanlane.service.configuration import Configuration, configuration
from fanlane.service.confirming import GoAhead
from fanlane.service.consent import INCLUDE_FILE
from fanlane.service.context import Context
from fanlane.workspace.project import find_project


def asked_for(context: Context) -> Configuration:
    return configuration(context, find_project(context.cwd).root)


def trust(context: Context, go: GoAhead) -> Configuration:
    """Returns what was asked for. Consent holds for what was shown, so a changed file or another path asks again."""
    root = find_project(context.cwd).root
    configured = configuration(context, root)
    if configured.is_waiting:
        lines = ["This project asks for:", *(f"  {line}" for line in configured.asked)]
        go.require(configured.digest, "Grant that", lines)
        context.store.remember(root, "trusted-config", configured.files.project.digest)
        # Another terminal can have other variables, and with them other paths.
        paths = {key for key in configured.consent.granted if json.loads(key)[0] != INCLUDE_FILE}
        requests = {each.key for each in configured.consent.requests}
        context.store.remember(root, "trusted-requests", json.dumps([*paths | requests]))
    return configured


def distrust(context: Context) -> None:
    root = find_project(context.cwd).root
    context.store.remember(root, "trusted-config", None)
    context.store.remember(root, "trusted-requests", None)
