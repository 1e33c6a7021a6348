"""A package's test script, or those of a workspace, after any build that the tests import."""

import contextlib
import os
import re
import shlex
from dataclasses import dataclass
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter

from fanlane.ecosystems.checks.folder import Folder, Suite, readiness
from fanlane.ecosystems.places import read_json, setting
from fanlane.ecosystems.table import JAVASCRIPT

_MOST_MEMBERS = 500
_TEST = re.compile(r"[._-](?:test|spec)\.[cm]?[jt]sx?$|(?:^|/)(?:tests?|__tests__|spec)(?:/.*)?\.[cm]?[jt]sx?$")
_BUILDS = re.compile(r"\b(?:build|compile|tsup|rollup|turbo|nx)\b|\btsc\b(?![^&;|]*--noEmit)")
_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}


@dataclass(frozen=True)
class _Package:
    folder: Folder
    manifest: object

    @property
    def name(self) -> str:
        return str(setting(self.manifest, "name") or "")

    def script(self, name: str) -> str:
        found = setting(self.manifest, "scripts", name)
        return found.strip() if isinstance(found, str) and "no test specified" not in found else ""

    def dependencies(self) -> set[str]:
        tables = (setting(self.manifest, kind) for kind in ("dependencies", "devDependencies", "peerDependencies"))
        return {name for table in tables if isinstance(table, dict) for name in table}

    def outputs(self) -> list[str]:
        """The build folders that are not under version control."""
        tracked = {path.partition("/")[0] for path in self.folder.files}
        return [name for name in JAVASCRIPT.build_folders if name not in tracked]

    def exports_output(self) -> bool:
        entries = str([setting(self.manifest, field) for field in ("main", "module", "exports", "bin")])
        return any(re.search(rf"'(?:\./)?{name}[/']", entries) for name in self.outputs())

    def tests_import_output(self) -> bool:
        imported = [rf"(?:\.\.?/)+{name}(?:/.*?)?" for name in self.outputs()]
        if self.exports_output():
            imported += [r"\.\.(?:/\.\.)*/?", *([re.escape(self.name)] if self.name else [])]
        pattern = re.compile(rf"""["'](?:{"|".join(imported)})["']""")
        tests = list(filter(_TEST.search, self.folder.files))
        return bool(imported) and any(map(pattern.search, self.folder.texts(tests)))


def javascript_suite(folder: Folder) -> Suite | None:
    if not folder.is_package(JAVASCRIPT):
        return None
    root, tool = _Package(folder, folder.json("package.json")), package_manager(folder)
    members = {name: _Package(each := folder.below(name), each.json("package.json")) for name in _members(root)}
    test = _test_command(root, members, tool)
    if test is None:
        return None
    is_installed = not any(each.dependencies() for each in (root, *members.values())) or any(
        os.path.exists(above / name) for above in folder.upwards() for name in ("node_modules", ".pnp.cjs")
    )
    has_own = not root.dependencies() or any(
        os.path.exists(folder.path / name) for name in ("node_modules", ".pnp.cjs")
    )
    return Suite(
        " && ".join([*_builds(root, members, tool), test]),
        readiness(
            has_tools=(is_installed or folder.installed is not None) and folder.program(tool.split()[0]),
            is_set_up=has_own,
        ),
        members.__contains__,
    )


def package_manager(folder: Folder) -> str:
    """npm can run any manager's scripts, if that one is not installed."""
    for above in folder.upwards():
        declared = str(setting(read_json(above / "package.json"), "packageManager")).partition("@")[0]
        locks = (
            command for name, command in JAVASCRIPT.requirements.items() if "lock" in name and any(above.glob(name))
        )
        tool = declared if declared in ("npm", "pnpm", "yarn", "bun") else next(locks, "").partition(" ")[0]
        tool = tool or "pnpm" * os.path.exists(above / "pnpm-workspace.yaml")
        if tool and (folder.program(tool) or not folder.program("npm")):
            return tool
        if tool:
            needs_it = any(os.path.exists(above / name) for name in ("pnpm-workspace.yaml", ".pnp.cjs"))
            return "npm" if not needs_it else f"corepack {tool}" if folder.program("corepack") else tool
    return "npm"


def _members(root: _Package) -> list[str]:
    listed = setting(root.manifest, "workspaces", "packages") or setting(root.manifest, "workspaces")
    if block := re.search(
        r"^packages:(.*(?:\n(?:[ \t#-].*)?)*)", root.folder.text("pnpm-workspace.yaml"), re.MULTILINE
    ):
        listed = re.findall(r"[\w.*!@][^\s,'\"\]]*", re.sub("#.*", "", block[1]))
    patterns = [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []

    def matches(folder: str, pattern: str) -> bool:
        pattern = os.path.normpath(pattern.removeprefix("!"))
        return fnmatchcase(folder, pattern) and ("**" in pattern or folder.count("/") == pattern.count("/"))

    found = []
    for folder in map(os.path.dirname, root.folder.ending("/package.json")):
        fitting = [pattern for pattern in patterns if matches(folder, pattern)]
        if fitting and not any(pattern.startswith("!") for pattern in fitting):
            found.append(folder)
    return found[:_MOST_MEMBERS]


def _test_command(root: _Package, members: dict[str, _Package], tool: str) -> str | None:
    if script := root.script("test"):
        # A script that sets NODE_OPTIONS keeps fanlane's hook out. Arguments reach its last command.
        last = re.split(r"&&|\|\||[;|]", script)[-1]
        runner = re.search(r"NODE_OPTIONS=.*[\s/](jest|vitest)(?:\s|$)", last) if "--reporter" not in last else None
        option = {"jest": " --verbose", "vitest": " --reporter=verbose"}[runner[1]] if runner else ""
        if option:
            return f"{tool} run test{' --' * (tool == 'npm')}{option}"  # `pnpm test` would take --reporter for its own.
        return "bun run test" if tool == "bun" else f"{tool} test"
    if any(each.script("test") for each in members.values()):
        return _each_member(root.folder, members, tool)
    tests = list(filter(_TEST.search, root.folder.files))
    for name, command in _RUNNERS.items():
        if tests and name in root.dependencies():
            return f"npx --no-install {command}"
    return "node --test" if any("node:test" in text for text in root.folder.texts(tests)) else None


def _each_member(folder: Folder, members: dict[str, _Package], tool: str) -> str:
    # The script that `npm init` writes only fails.
    stubs = [
        name for name, each in members.items() if setting(each.manifest, "scripts", "test") and not each.script("test")
    ]
    if tool.endswith("pnpm"):
        return f"{tool} -r --no-bail {''.join(f'--filter {shlex.quote(f"!./{name}")} ' for name in stubs)}test"
    if tool == "bun":
        return "bun run --filter '*' test"
    if tool.endswith("yarn") and folder.has(".yarnrc.yml"):
        return f"{tool} workspaces foreach --all --verbose run test"
    # Yarn 1 stops at the first package that fails, or that has no tests.
    if not stubs:
        return "npm test --workspaces --if-present"
    return shlex.join(
        ["npm", "test", *(f"--workspace={name}" for name, each in members.items() if each.script("test"))]
    )


def _builds(root: _Package, members: dict[str, _Package], tool: str) -> list[str]:
    runs_pretest = not (tool.endswith("yarn") and root.folder.has(".yarnrc.yml"))
    if _BUILDS.search(f"{root.script('test')} {root.script('pretest') * runs_pretest}"):
        return []
    used = {name for each in (root, *members.values()) if each is root or each.script("test") or root.script("test")
            for name in each.dependencies()}  # fmt: skip
    by_name = {each.name: each for each in members.values()}
    for _ in by_name:
        used |= {name for each in used & by_name.keys() for name in by_name[each].dependencies()}
    needed = {
        name: each.dependencies()
        for name, each in by_name.items()
        if name and ((name in used and each.exports_output()) or each.tests_import_output())
    }
    if not needed or not all(by_name[name].script("build") for name in needed):
        if root.script("build") and (needed or (not members and root.tests_import_output())):
            return [f"{tool} run build"]
        needed = {name: needs for name, needs in needed.items() if by_name[name].script("build")}
    order = sorted(needed)
    with contextlib.suppress(CycleError):
        graph = {name: sorted(needed[name] & needed.keys() - {name}) for name in order}
        order = list(TopologicalSorter(graph).static_order())
    if tool.endswith("yarn"):
        return [f"{tool} workspace {shlex.quote(name)} run build" for name in order]
    option = "--workspace" if tool == "npm" else "--filter"
    chosen = shlex.join(f"{option}={name}" for name in order)
    return [f"{tool} {chosen} run build"] if order else []
