"""One entry for each ecosystem. To support another, add it here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Ecosystem:
    name: str
    manifests: tuple[str, ...]
    """Patterns for the name of a file that makes its folder a package."""
    sources: tuple[str, ...]
    """The endings of its source files."""
    requirements: Mapping[str, str] = field(default_factory=dict)
    """Patterns for the name of a file that lists dependencies, each with the command that installs them.

    The first that a folder has says which tool the project uses. `{file}` stands for the file's name.
    """
    package_folders: tuple[str, ...] = ()
    """Ignored folders that hold installed packages."""
    build_folders: tuple[str, ...] = ()
    """Ignored folders that its tools build into."""
    compiles: bool = False
    """Whether an earlier build makes its next check much quicker."""

    def is_manifest(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.manifests)

    def lists_dependencies(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.requirements)


PYTHON = Ecosystem(
    "Python",
    manifests=("pyproject.toml", "setup.py", "setup.cfg"),
    sources=(".py",),
    requirements={
        "uv.lock": "uv sync",
        "poetry.lock": "poetry install",
        "pdm.lock": "pdm install",
        "Pipfile*": "pipenv install --dev",
        "pixi.*": "pixi install",
        "environment.y*ml": "conda env update -f {file}",
        "*requirements*.txt": "pip install -r {file}",
        "pyproject.toml": "pip install -e .",
        "setup.py": "pip install -e .",
        "setup.cfg": "pip install -e .",
    },
    package_folders=(".venv", "venv", ".tox", ".nox", ".pixi", "__pypackages__"),
    build_folders=("build",),
)
JAVASCRIPT = Ecosystem(
    "JavaScript",
    manifests=("package.json",),
    sources=(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte"),
    requirements={
        "pnpm-lock.yaml": "pnpm install",
        "yarn.lock": "yarn install",
        "bun.lock*": "bun install",
        "package-lock.json": "npm install",
        "package.json": "npm install",
    },
    package_folders=("node_modules", "bower_components", ".yarn", ".pnpm-store"),
    build_folders=("dist", "build", "lib", "out"),
)
RUST = Ecosystem(
    "Rust",
    manifests=("Cargo.toml",),
    sources=(".rs",),
    requirements={"Cargo.lock": "cargo fetch", "Cargo.toml": "cargo fetch"},
    package_folders=("vendor",),
    build_folders=("target",),
    compiles=True,
)
GO = Ecosystem(
    "Go",
    manifests=("go.mod",),
    sources=(".go",),
    requirements={"go.sum": "go mod download", "go.mod": "go mod download"},
    package_folders=("vendor",),
    compiles=True,
)
JVM = Ecosystem(
    "Java",
    manifests=("pom.xml", "build.gradle", "build.gradle.kts"),
    sources=(".java", ".kt", ".scala", ".groovy"),
    requirements={
        "pom.xml": "mvn dependency:resolve",
        "build.gradle*": "gradle testClasses",
        "libs.versions.toml": "gradle testClasses",
    },
    build_folders=("target", "build", ".gradle"),
    compiles=True,
)
NATIVE = Ecosystem(
    "C and C++",
    manifests=("CMakeLists.txt", "meson.build", "Makefile", "GNUmakefile"),
    sources=(".c", ".cc", ".cpp", ".cxx", ".pyx", ".h", ".hh", ".hpp"),
    build_folders=("build", "_build", "builddir", "out"),
    compiles=True,
)

ECOSYSTEMS = (PYTHON, JAVASCRIPT, RUST, GO, JVM, NATIVE)

BUILD_FOLDERS = frozenset(
    {name for each in ECOSYSTEMS for name in each.build_folders} | {".build", ".stack-work", "dist-newstyle"}
)
PACKAGE_FOLDERS = frozenset(
    {name for each in ECOSYSTEMS for name in each.package_folders}
    | {"deps", "Pods", ".dart_tool", "elm-stuff", "_opam"}
)
"""With those of tools that have no entry."""
