"""Maven and Gradle."""

import os
import re
from pathlib import Path

from fanlane.ecosystems.checks.folder import Folder, Suite, readiness
from fanlane.ecosystems.places import tool_path
from fanlane.ecosystems.table import JVM

_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|src/\w+Test)/")


def jvm_suite(folder: Folder) -> Suite | None:
    has_gradle = folder.has("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
    suites = [*([_maven(folder)] if folder.has("pom.xml") else []), *([_gradle(folder)] if has_gradle else [])]
    if not suites or not any(map(_TEST_FOLDER.search, folder.ending(*JVM.sources))):
        return None
    return max(suites, key=lambda suite: suite.readiness)


def _maven(folder: Folder) -> Suite:
    downloads = tool_path(folder.environ, "$MAVEN_USER_HOME", "$HOME/.m2") / "wrapper/dists"
    program, runs = _launcher(folder, "mvn", ".mvn/wrapper/maven-wrapper.properties", downloads)
    # Otherwise one failing test keeps the later modules from being built. The report still tells of the failure.
    command = f"{program} --batch-mode --offline -Dmaven.test.failure.ignore test"
    return Suite(command, readiness(has_tools=runs, is_set_up=os.path.isdir(folder.path / "target")))


def _gradle(folder: Folder) -> Suite:
    downloads = tool_path(folder.environ, "$GRADLE_USER_HOME", "$HOME/.gradle") / "wrapper/dists"
    program, runs = _launcher(folder, "gradle", "gradle/wrapper/gradle-wrapper.properties", downloads)
    found = readiness(has_tools=runs, is_set_up=os.path.isdir(folder.path / ".gradle"))
    return Suite(f"{program} --offline --console=plain test", found)


def _launcher(folder: Folder, program: str, settings: str, downloads: Path) -> tuple[str, bool]:
    """The project's wrapper, unless it would have to download the tool. Also says whether it can run."""
    wrapper, is_installed = f"{program}w", bool(folder.program(program))
    if not folder.has(wrapper):
        return program, is_installed
    wanted = re.search(r"^distributionUrl\s*=.*/([\w.-]+)\.(?:zip|tar\.gz)", folder.text(settings), re.MULTILINE)
    names = (wanted[1], wanted[1].removesuffix("-bin")) if wanted else ()
    is_downloaded = any(os.path.isdir(downloads / name) for name in names)
    if is_installed and not is_downloaded:
        return program, True
    return f"./{wrapper}" if os.access(folder.path / wrapper, os.X_OK) else f"sh {wrapper}", is_downloaded
