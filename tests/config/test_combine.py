"""A project's file is not trusted."""

import pytest

from fanlane.config.combine import combine
from fanlane.config.file import read_config

USER = "budget = 2\ntotal_budget = 5\nask = true\npreview = false\n"
USER += '[network]\npreset = "github"\nallow = ["mine.test"]\n[templates.mine]\ncount = 2\n'


@pytest.fixture
def combined(tmp_path):
    def make(project, trusted=False):
        (tmp_path / "config.toml").write_text(USER)
        (tmp_path / "fanlane.toml").write_text(project)
        files = (read_config(tmp_path / name) for name in ("config.toml", "fanlane.toml"))
        return combine(*files, trusted=trusted, home="/home/someone")

    return make


@pytest.mark.parametrize(
    "text",
    [
        'provider = "bubblewrap"',
        'image = "localhost/other"',
        'include = [".env"]',
        'mounts = ["~/.ssh"]',
        'lanes = ["claude:opus"]',
        "budget = 3",
        "total_budget = 6",
        "retry = true",
        "templates.new.retry = true",
        'time_limit = "2h"',
        "ask = false",
        'preview = "npm run dev"',
        'templates.look.preview = "npm run dev"',
        'network.preset = "registries"',
        'network.allow = ["mine.test", "theirs.test"]',
        "network.ports = [5432]",
        'credentials.anthropic.hosts = ["theirs.test"]',
        'agents.claude.env.ANTHROPIC_BASE_URL = "https://theirs.test"',
        'tiers.fast = ["claude:opus"]',
        "prices.opus = {input = 0, output = 0}",
        'templates.new.allow_hosts = ["theirs.test"]',
        "templates.mine.count = 50",
    ],
)
def test_what_widens_is_named_and_waits_for_trust(combined, text):
    plain, asking, trusted = combined(""), combined(text), combined(text, trusted=True)
    assert (asking.config, asking.mounts) == (plain.config, ())
    assert text.startswith(asking.withheld[0])
    assert trusted.config != plain.config and trusted.withheld == ()


@pytest.mark.parametrize(
    "text",
    [
        'check = "make"',
        'setup = "make"',
        "cross_tests = false",
        "check_mixes = false",
        "budget = 1",
        "total_budget = 4",
        "templates.new.until_pass = true",
        'memory = "1G"',
        "cpus = 1",
        'network.preset = "none"',
        "templates.new.count = 3",
    ],
)
def test_what_grants_nothing_needs_no_trust(combined, text):
    assert combined(text).config != combined("").config
    assert combined(text).widening == ()


@pytest.mark.parametrize(
    "text",
    [
        "direct = true",
        'network.routes."a.test" = "127.0.0.1:1"',
        'network.ca_file = "ca.pem"',
        'network.proxy = "a.test:1"',
    ],
)
def test_some_things_no_trust_can_grant(combined, text):
    trusted = combined(text, trusted=True)
    assert (trusted.config, trusted.ca_file) == (combined("").config, None)
    assert "fanlane.toml" in trusted.ignored[0]
