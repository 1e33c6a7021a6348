"""Tells tests, their data and their configuration from the code under test, by name."""

import re
from typing import Literal

type Role = Literal["test", "support", "config", "code"]

_TEST = re.compile(
    r"test_.*\.(?:py|sh|rb|c|cpp)|tests?\.(?:py|sh|rs|[cm]?js)|.*[_-](?:test|spec)\.(?:py|go|rb|exs|sh|lua|cc|[cm]?[jt]s)"
    r"|.*\.(?:test|spec)\.[cm]?[jt]sx?|.+Tests?\.(?:java|kt|cs|php|swift)|.*\.bats"
)
_CONFIG = re.compile(
    r"conftest\.py|\.?pytest\.(?:ini|toml)|\.mocharc\..*|(?:jest|vitest)\.(?:config|setup|workspace)\..*|nextest\.toml"
)
_FOLDERS = {"tests", "__tests__", "testdata", "__snapshots__", "__mocks__"}
_ANY_NAME_IS_A_TEST = re.compile(r".*\.(?:rs|rb|[cm]?[jt]sx?)")


def role(path: str) -> Role:
    *folders, name = path.split("/")
    if _CONFIG.fullmatch(name):
        return "config"
    if _TEST.fullmatch(name):
        return "test"
    if _ANY_NAME_IS_A_TEST.fullmatch(name) and not {*_FOLDERS, "test", "spec"}.isdisjoint(folders):
        return "test"
    # A package's own `test` folder is often code that it ships, as Django's is.
    return "support" if path.startswith(("test/", "src/test/")) or not _FOLDERS.isdisjoint(folders) else "code"
