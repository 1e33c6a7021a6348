"""cargo test."""

import os
import re

from fanlane.ecosystems.checks.folder import Folder, Suite, readiness
from fanlane.ecosystems.table import RUST

_TEST = re.compile(r"#\[(?:cfg\(test\)|(?:\w+::)?(?:rs)?test)|//[/!] ```")


def rust_suite(folder: Folder) -> Suite | None:
    if not folder.is_package(RUST) or not any(map(_TEST.search, folder.texts(folder.ending(*RUST.sources)))):
        return None
    is_workspace = "workspace" in folder.toml("Cargo.toml")
    is_built = any(os.path.exists(folder.path / name) for name in ("Cargo.lock", *RUST.build_folders))
    return Suite(
        "cargo test --no-fail-fast" + " --workspace" * is_workspace,
        readiness(has_tools=folder.program("cargo"), is_set_up=is_built),
        # A crate that a workspace leaves out has a lock file of its own.
        lambda crate: is_workspace and not os.path.exists(folder.path / crate / "Cargo.lock"),
    )
