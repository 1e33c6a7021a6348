"""A local server, with a placeholder for each secret and with what it needs of this machine."""

import os
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from fanlane.agents.locate import find_program, with_node
from fanlane.broker.credentials import BUILT_IN, read_key
from fanlane.model.agent_settings import SECRET_NAME
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.mcp import LocalServer, McpGrant
from fanlane.model.network import Credential, FromSettings, FromVariable
from fanlane.model.text import one_line, shown_path
from fanlane.service.start.mcp.definitions import Definition
from fanlane.service.start.mcp.secrets import Secret, outermost, secrets_of

_ENGINES = ("docker", "podman", "nerdctl")
_DOWNLOADS = re.compile(r"(npx|uvx|bunx|pnpx|npm exec|pipx run|pnpm dlx|yarn dlx|uv tool run|bun x)( |$)")
_OFFLINE = ("--offline", "--no-install", "--no")
_SCRIPT = re.compile(r"\.(py|[cm]?[jt]s|sh|rb|jar|pl|php)$")
_ELSEWHERE = re.compile(r"HOST|URL|BASE|ENDPOINT", re.I)
_ALSO_KNOWN_AS = {"GITHUB_PERSONAL_ACCESS_TOKEN": "GITHUB_TOKEN", "GITHUB_PAT": "GITHUB_TOKEN"}
_OVER_HTTP = "Run that server yourself over HTTP, and give its address in your agent's settings."
_IN_FOLDER = 'cd -- "$0" && exec "$@"'


@dataclass(frozen=True, repr=False)
class Machine:
    environ: Mapping[str, str]
    root: Path
    mounts: Sequence[Path]
    credentials: Sequence[Credential]
    variables: Collection[str]
    """Those that the credentials name."""
    folders: list[str] | None
    """Where its programs are. `None` for lanes whose image has its own."""


def local_server(definition: Definition, name: str, subject: str, machine: Machine) -> tuple[McpGrant, LocalServer]:
    program, secrets = os.path.basename(definition.argv[0]), secrets_of(definition, machine.variables)
    if any("\0" in each for each in (*definition.argv, *definition.env, *definition.env.values(), definition.cwd)):
        raise UsageError(f"{subject} has a NUL in its command or its variables. Take that out.")
    if program in _ENGINES:
        raise UsageError(f"{subject} runs {program}, which lanes do not have. Use its own program, or its address.")
    if program == "fanlane":
        raise UsageError(f"{subject} is fanlane itself, and a lane cannot start runs. Leave it out.")
    credentials: dict[str, Credential] = {}
    for number, secret in enumerate(outermost(secrets), 1):
        own, source = _credential(definition, secret, subject, machine), FromSettings(definition.file, secret.value)
        # Hexadecimal keeps two servers' variables apart, whatever their names.
        variable = f"FANLANE_MCP_{name.encode().hex().upper()}_{number}"
        credentials[secret.value] = Credential(f"mcp/{name}/{number}", variable, own.hosts, own.paths, source)
        read_key(credentials[secret.value], machine.environ)  # It refuses what cannot be a key.

    def swapped(text: str, form: str = "${{{}}}") -> str:
        for value, credential in credentials.items():
            text = text.replace(value, form.format(credential.env))
        return text

    argv = tuple(map(swapped, definition.argv))
    env = {key: swapped(value) for key, value in definition.env.items()}
    programs, files = _programs(argv[0], subject, machine), tuple(_files(argv, env, definition.cwd, subject, machine))
    if definition.cwd:
        argv = ("/bin/sh", "-c", _IN_FOLDER, definition.cwd, *argv)
    shown = one_line(shlex.join(swapped(each, "***") for each in definition.argv), 300)
    labels = {each.value: each.label for each in secrets}
    sent = [f"{one_line(labels[key], 80)} is sent only to {', '.join(each.hosts)}" for key, each in credentials.items()]
    hosts = tuple(dict.fromkeys(host for each in credentials.values() for host in each.hosts))
    grant = McpGrant(name, definition.file, f"runs {shown} in the lane", hosts, tuple(sent))
    return grant, LocalServer(name, argv, env, tuple(credentials.values()), programs, files)


def downloader(definition: Definition, root: Path) -> str | None:
    """The tool with which it fetches its own code as it starts, if it does."""
    program, *arguments = definition.argv
    found = _DOWNLOADS.match(" ".join([os.path.basename(program), *arguments]))
    package = next((each for each in arguments if not each.startswith("-")), "")
    is_installed = program == "npx" and any(
        os.path.exists(root / "node_modules" / each / package) for each in ("", ".bin")
    )
    return found[1] if found and not is_installed and set(arguments).isdisjoint(_OFFLINE) else None


def _credential(definition: Definition, secret: Secret, subject: str, machine: Machine) -> Credential:
    """The one that says where this secret may go. The value is the server's own."""
    names = {*secret.names, *(_ALSO_KNOWN_AS.get(each) for each in secret.names)}
    # With GITHUB_HOST beside it, a GITHUB_TOKEN is not for github.com.
    is_pointed = any(map(_ELSEWHERE.search, [*definition.env, *(each for each in definition.argv if each[:1] == "-")]))
    for each in sorted(machine.credentials, key=lambda each: each.name in BUILT_IN):
        variables = {each.env, *(each.source.also if isinstance(each.source, FromVariable) else ())}
        is_same = names & variables or any(machine.environ.get(name) == secret.value for name in variables)
        is_usual = each.name in BUILT_IN and each.hosts == BUILT_IN[each.name].hosts
        if is_same and not (each.subscription or each.gateway or (is_usual and is_pointed)):
            return each
    label = one_line(secret.label, 80)
    if secret.is_password:
        raise UsageError(
            f"{subject} has a password in {label}, and the broker can swap only a key that goes to a web API. "
            + _OVER_HTTP
        )
    variable = next((each for each in secret.names if re.fullmatch(r"[A-Z][A-Z0-9_]*", each)), None)
    table = re.sub(r"[^\w-]", "-", definition.name, flags=re.ASCII)
    fix = "Add" if variable else "Export it as a variable, then add"
    raise UsageError(
        f"{subject} has a secret in {label}, and fanlane does not know which host it is for. {fix} "
        f'[credentials.{table}] to the config, with env = "{variable or "VARIABLE"}" and its API under `hosts`.'
    )


def _programs(command: str, subject: str, machine: Machine) -> tuple[str, ...]:
    path = Path(command)
    # A relative path leads into the lane's own copy of the project.
    if machine.folders is None or ("/" in command and not path.is_absolute()) or path.is_relative_to(machine.root):
        return ()
    if not (program := find_program(command, machine.folders)):
        raise UsageError(f"{subject} runs {one_line(command, 200)}, which was not found. Install it, or give its path.")
    try:
        return with_node(program, None, machine.folders)
    except FanlaneError as error:
        raise UsageError(f"{subject} cannot run: {error}", *error.ways) from None


def _files(argv: Sequence[str], env: Mapping[str, str], cwd: str, subject: str, machine: Machine) -> Iterator[str]:
    """Its script is shown as its program is. Any other path of the user's is theirs to grant."""
    from fanlane.workspace.outside.bounds import Bounds, is_system

    allows = Bounds(machine.environ, machine.root).allows
    script = next((each for each in argv[1:] if _SCRIPT.search(each)), None)
    for text in (cwd, *(each.rpartition("=")[2] for each in argv[1:]), *env.values()):
        path = Path(os.path.normpath(text))
        is_seen = (
            is_system(path) or text in ("/", "/tmp") or any(map(path.is_relative_to, (machine.root, *machine.mounts)))
        )
        if not path.is_absolute() or is_seen or not os.path.exists(path):
            continue
        if any(SECRET_NAME.search(name) and value == text for name, value in env.items()):
            raise UsageError(f"{subject} reads its login from {shown_path(text)}, which no lane may have. {_OVER_HTTP}")
        if text == script and "node_modules" in path.parts:
            path = Path(*path.parts[: path.parts.index("node_modules") + 1])
        elif text != script or (path := _package(path) or path).is_dir():
            raise UsageError(
                f"{subject} needs {shown_path(str(path))}, which lanes cannot see. "
                "To show it to them, read-only, add it to `mounts` in the config."
            )
        if not allows(path):
            raise UsageError(f"{subject} needs {shown_path(str(path))}, which no lane may see. Move it elsewhere.")
        yield str(path)


def _package(script: Path) -> Path | None:
    """The folder without which a script of Node's would not find what it imports."""
    folders = script.parents[:3] if script.suffix.endswith(("js", "ts")) else ()
    return next((each for each in folders if os.path.exists(each / "package.json")), None)
