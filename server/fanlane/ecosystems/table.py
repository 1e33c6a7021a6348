"""One entry for each ecosystem. To support another, add it here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Cache:
    """A folder that a tool keeps outside the project. It is never one that also holds settings or logins."""

    name: str
    locations: tuple[str, ...]
    """Where the user may have it, as `tool_path` takes them. The last is the usual one."""
    sign: str = ""
    """A pattern for a file's name, or for a word in a manifest. With one, other projects do not use the tool."""
    setting: tuple[str, str] | None = None
    """A file of the user's that can move it, and a pattern whose group is `$CONFIGURED` in `locations`."""
    variables: tuple[str, ...] = ()
    """They tell the tool where it is. Without any, a sandbox has it in the usual place."""
    is_needed: bool = False
    """Whether tests read it, and not only an installer."""
    works_read_only: bool = False
    addresses: tuple[str, ...] = ()
    """Patterns for its files that say where a repository was cloned from, which may be with a login."""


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
    lock_files: tuple[str, ...] = ()
    """The names of the files in which its tools pin dependencies."""
    package_folders: tuple[str, ...] = ()
    """Ignored folders that hold installed packages."""
    build_folders: tuple[str, ...] = ()
    """Ignored folders that its tools build into."""
    compiles: bool = False
    """Whether an earlier build makes its next check much quicker."""
    package_caches: tuple[Cache, ...] = ()
    """Sandboxes get a copy-on-write view of the user's."""
    build_caches: tuple[Cache, ...] = ()
    """The user's hold their other projects, so sandboxes get fanlane's own."""
    variables: tuple[str, ...] = ()
    """Those of the user's that sandboxes get, unless the value holds a secret."""
    variables_file: tuple[str, ...] = ()
    """Where to find a file in which the user can set them too, as `NAME=value`."""

    def is_manifest(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.manifests)

    def lists_dependencies(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.requirements)


_PLAYWRIGHT = Cache(
    "Playwright",
    ("$PLAYWRIGHT_BROWSERS_PATH", "$XDG_CACHE_HOME/ms-playwright"),
    sign="playwright",
    variables=("PLAYWRIGHT_BROWSERS_PATH",),
    is_needed=True,
    works_read_only=True,
)
_UV, _POETRY, _PNPM, _YARN = r"\buv\b", r"\bpoetry\b", r"\bpnpm\b", r"\byarn(rc)?\b"
_GRADLE = r"\.gradle\b"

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
    lock_files=("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock", "pylock.toml", "conda-lock.yml"),
    package_folders=(".venv", "venv", ".tox", ".nox", ".pixi", "__pypackages__"),
    build_folders=("build",),
    package_caches=(
        Cache("pip", ("$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"), variables=("PIP_CACHE_DIR",)),
        Cache(
            "uv",
            ("$UV_CACHE_DIR", "$CONFIGURED", "$XDG_CACHE_HOME/uv"),
            sign=_UV,
            setting=("$XDG_CONFIG_HOME/uv/uv.toml", r"""^cache-dir *= *["'](.+?)["']"""),
            variables=("UV_CACHE_DIR",),
        ),
        Cache(
            "uv's Pythons",
            ("$UV_PYTHON_INSTALL_DIR", "$XDG_DATA_HOME/uv/python"),
            sign=_UV,
            variables=("UV_PYTHON_INSTALL_DIR",),
            works_read_only=True,
        ),
        Cache("Poetry", ("$POETRY_CACHE_DIR/artifacts", "$XDG_CACHE_HOME/pypoetry/artifacts"), sign=_POETRY),
        Cache("Poetry's index", ("$POETRY_CACHE_DIR/cache", "$XDG_CACHE_HOME/pypoetry/cache"), sign=_POETRY),
        _PLAYWRIGHT,
    ),
    variables=(
        *("PYTHONPATH", "PYTHONHASHSEED", "PYTHONWARNINGS", "PYTHONUTF8", "PYTHONDEVMODE", "PYTHONDONTWRITEBYTECODE"),
        *("MYPYPATH", "DJANGO_SETTINGS_MODULE", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON", "UV_FROZEN", "UV_OFFLINE"),
        *("POETRY_VIRTUALENVS_CREATE", "POETRY_VIRTUALENVS_IN_PROJECT", "PIPENV_VENV_IN_PROJECT", "CONDA_DEFAULT_ENV"),
    ),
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
    lock_files=("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "deno.lock"),
    package_folders=("node_modules", "bower_components", ".yarn", ".pnpm-store"),
    build_folders=("dist", "build", "lib", "out"),
    package_caches=(
        Cache(
            "npm",
            ("$npm_config_cache/_cacache", "$NPM_CONFIG_CACHE/_cacache", "$CONFIGURED/_cacache", "$HOME/.npm/_cacache"),
            setting=("$HOME/.npmrc", r"^cache *= *(.+?) *$"),
        ),
        Cache(
            "pnpm",
            (
                *("$pnpm_config_store_dir", "$npm_config_store_dir", "$CONFIGURED"),
                *("$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store"),
            ),
            sign=_PNPM,
            setting=("$XDG_CONFIG_HOME/pnpm/rc", r"^store-dir *= *(.+?) *$"),
            # Left to itself, pnpm would make a new store, because it cannot link from one mount to another.
            variables=("npm_config_store_dir", "pnpm_config_store_dir"),
        ),
        Cache("pnpm's index", ("$XDG_CACHE_HOME/pnpm",), sign=_PNPM),
        Cache(
            "pnpm's versions", ("$PNPM_HOME/.tools", "$XDG_DATA_HOME/pnpm/.tools"), sign='"pnpm@', works_read_only=True
        ),
        Cache("Yarn 1", ("$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"), sign=_YARN),
        Cache(
            "Yarn",
            ("$YARN_GLOBAL_FOLDER/cache", "$HOME/.yarn/berry/cache"),
            sign=_YARN,
            is_needed=True,
            works_read_only=True,
        ),
        Cache("Bun", ("$BUN_INSTALL_CACHE_DIR", "$BUN_INSTALL/install/cache", "$HOME/.bun/install/cache"), r"\bbun\b"),
        Cache(
            "corepack",
            ("$COREPACK_HOME", "$XDG_CACHE_HOME/node/corepack"),
            sign=f"packageManager|{_PNPM}|{_YARN}",
            variables=("COREPACK_HOME",),
            is_needed=True,
            works_read_only=True,
        ),
        _PLAYWRIGHT,
    ),
    variables=("NODE_ENV", "NODE_PATH", "NODE_OPTIONS"),
)
RUST = Ecosystem(
    "Rust",
    manifests=("Cargo.toml",),
    sources=(".rs",),
    requirements={"Cargo.lock": "cargo fetch", "Cargo.toml": "cargo fetch"},
    lock_files=("Cargo.lock",),
    package_folders=("vendor",),
    build_folders=("target",),
    compiles=True,
    package_caches=(
        Cache("cargo", ("$CARGO_HOME/registry", "$HOME/.cargo/registry"), is_needed=True, works_read_only=True),
        Cache(
            "cargo's clones",
            ("$CARGO_HOME/git", "$HOME/.cargo/git"),
            is_needed=True,
            works_read_only=True,
            addresses=("db/*/config", "db/*/FETCH_HEAD"),
        ),
    ),
    variables=("RUSTFLAGS", "RUSTDOCFLAGS", "RUST_BACKTRACE", "RUST_MIN_STACK", "RUST_TEST_THREADS"),
)
GO = Ecosystem(
    "Go",
    manifests=("go.mod",),
    sources=(".go",),
    requirements={"go.sum": "go mod download", "go.mod": "go mod download"},
    lock_files=("go.sum", "go.work.sum"),
    package_folders=("vendor",),
    compiles=True,
    package_caches=(
        Cache(
            "Go",
            ("$GOMODCACHE", "$GOPATH/pkg/mod", "$CONFIGURED/pkg/mod", "$HOME/go/pkg/mod"),
            setting=("$XDG_CONFIG_HOME/go/env", r"^(?:GOPATH=([^:\n]+)|GOMODCACHE=(.+)/pkg/mod$)"),
            addresses=("cache/vcs/*.info", "cache/vcs/*/config", "cache/vcs/*/FETCH_HEAD"),
            is_needed=True,
            works_read_only=True,
        ),
    ),
    build_caches=(Cache("Go", ("$XDG_CACHE_HOME/go-build",)),),
    variables=(
        *("GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GODEBUG", "GOWORK", "GOPRIVATE", "GONOSUMDB"),
        *("CGO_ENABLED", "CGO_CFLAGS", "CGO_LDFLAGS"),
    ),
    variables_file=("$GOENV", "$XDG_CONFIG_HOME/go/env"),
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
    lock_files=("gradle.lockfile", "buildscript-gradle.lockfile", "settings-gradle.lockfile"),
    build_folders=("target", "build", ".gradle"),
    compiles=True,
    package_caches=(
        Cache(
            "Maven",
            ("$CONFIGURED", "$HOME/.m2/repository"),
            sign=r"pom\.xml|mavenLocal",
            setting=("$HOME/.m2/settings.xml", r"<localRepository>\s*(?!/path/to/)([^<]+?)\s*<"),
            is_needed=True,
            works_read_only=True,
        ),
        Cache(
            "Maven's wrapper",
            ("$MAVEN_USER_HOME/wrapper", "$HOME/.m2/wrapper"),
            sign="mvnw",
            is_needed=True,
            works_read_only=True,
        ),
        *(
            Cache(name, (f"$GRADLE_USER_HOME/{part}", f"$HOME/.gradle/{part}"), _GRADLE, is_needed=True)
            for name, part in (
                ("Gradle", "caches/modules-2"),
                ("Gradle's wrapper", "wrapper/dists"),
                ("Gradle's JDKs", "jdks"),
            )
        ),
    ),
    build_caches=(Cache("Gradle", ("$HOME/.gradle/caches",), _GRADLE),),
    variables=("MAVEN_OPTS", "GRADLE_OPTS", "JAVA_OPTS"),
)
NATIVE = Ecosystem(
    "C and C++",
    manifests=("CMakeLists.txt", "meson.build", "Makefile", "GNUmakefile"),
    sources=(".c", ".cc", ".cpp", ".cxx", ".pyx", ".h", ".hh", ".hpp"),
    lock_files=("conan.lock",),
    build_folders=("build", "_build", "builddir", "out"),
    compiles=True,
    build_caches=(Cache("ccache", ("$XDG_CACHE_HOME/ccache",), r"\.(c|cc|cpp|cxx)$"),),
    variables=(
        *("CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"),
        *("CMAKE_GENERATOR", "CMAKE_BUILD_TYPE", "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER"),
    ),
)

ECOSYSTEMS = (PYTHON, JAVASCRIPT, RUST, GO, JVM, NATIVE)

BUILD_FOLDERS = frozenset(
    {name for each in ECOSYSTEMS for name in each.build_folders} | {".build", ".stack-work", "dist-newstyle"}
)
PACKAGE_FOLDERS = frozenset(
    {name for each in ECOSYSTEMS for name in each.package_folders}
    | {"deps", "Pods", ".dart_tool", "elm-stuff", "_opam"}
)
"""The package folders of every ecosystem, and of some tools that have no entry."""
LOCK_FILES = frozenset(
    {name for each in ECOSYSTEMS for name in each.lock_files}
    | {"Gemfile.lock", "composer.lock", "packages.lock.json", "mix.lock", "pubspec.lock", "Podfile.lock"}
    | {"Package.resolved", "flake.lock", "renv.lock", "stack.yaml.lock", "MODULE.bazel.lock", ".terraform.lock.hcl"}
)
"""Likewise."""
