import json
from pathlib import Path

from fanlane.protocol.commands import COMMANDS


def test_no_command_has_the_name_of_one_of_the_extensions_own():
    """VS Code registers the server's commands too, and cannot connect if one exists already."""
    manifest = json.loads((Path(__file__).parents[2] / "editors/vscode/package.json").read_bytes())
    assert not COMMANDS.keys() & {each["command"] for each in manifest["contributes"]["commands"]}
