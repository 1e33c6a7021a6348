import tomllib

import pytest

from fanlane.broker.presets import grants
from fanlane.model.errors import UsageError


def registries(home, files, **environ):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return grants("registries", {"HOME": str(home), "PATH": "", **environ})


def test_fixed_presets():
    assert grants("none", {}).hosts == grants("model", {}).hosts == ()
    assert "github.com" in grants("github", {}).hosts


def test_mirrors_come_without_their_logins(tmp_path):
    found = registries(
        tmp_path,
        {
            ".config/pip/pip.conf": "[global]\nindex_url = https://me:hidden@pip.test/simple?token=hidden\n"
            "extra-index-url =\n  http://plain.test:8080/simple\n  http://localhost:3141/simple\n  file:///wheels\n",
            ".npmrc": "; registry=https://old.test/\nregistry = https://me:hidden@npm.test/\n"
            "@team:registry=https://scope.test/npm/\n//npm.test/:_authToken=hidden\n",
            ".cargo/config.toml": '[source.crates-io]\nreplace-with = "mirror"\n'
            '[registries.mirror]\nindex = "sparse+https://cargo.test/index/"\ntoken = "hidden"\n',
            ".cargo/registry/index/cargo.test-0123/config.json": '{"dl": "https://downloads.test/{crate}"}',
            ".cargo/registry/index/replaced.test-0123/config.json": '{"dl": "https://replaced.test"}',
        },
    )
    assert "hidden" not in str(found)
    assert found.hosts == ("pip.test", "plain.test:8080", "npm.test", "scope.test", "cargo.test", "downloads.test")
    assert (found.routes, found.ports) == ({host: host for host in found.hosts}, (3141,))
    assert found.env["PIP_INDEX_URL"] == "https://pip.test/simple"
    assert found.env["PIP_TRUSTED_HOST"] == "plain.test:8080 localhost:3141"
    assert found.env["npm_config_registry"] == "https://npm.test/"
    assert found.home_files[".npmrc"] == "@team:registry=https://scope.test/npm/\n"
    assert tomllib.loads(found.home_files[".cargo/config.toml"]) == {
        "source": {"crates-io": {"replace-with": "mirror"}},
        "registries": {"mirror": {"index": "sparse+https://cargo.test/index/"}},
    }


def test_variables_come_before_files(tmp_path):
    found = registries(
        tmp_path,
        {".pip/pip.conf": "[install]\nindex-url = https://file.test/", ".npmrc": "registry=https://file.test/"},
        PIP_INDEX_URL="https://pip.test/",
        NPM_CONFIG_REGISTRY="https://npm.test/",
        CARGO_REGISTRIES_TEAM_INDEX="sparse+https://cargo.test/",
    )
    assert found.hosts == ("pip.test", "npm.test", "cargo.test")


def test_without_settings_the_tools_name_their_defaults_and_a_project_has_no_say(tmp_path, tools, monkeypatch):
    (tmp_path / "package.json").write_text("{}")
    (tmp_path / ".npmrc").write_text("registry=https://project.test/")
    monkeypatch.chdir(tmp_path)
    found = registries(
        tmp_path / "home",
        {".cargo/registry/index/index.test-0123/config.json": '{"dl": "https://static.test/crates"}'},
        PATH=f"{tools}/python/bin:{tools}/node/bin",
        PIP_CONFIG_FILE="/dev/null",
    )
    from_tools, from_cargo = found.hosts[:3], found.hosts[3:]
    assert from_cargo == ("index.test", "static.test")
    assert not any(host.endswith(".test") for host in from_tools)
    assert from_tools[2] in found.env["npm_config_registry"]


@pytest.mark.parametrize("name", [".pip/pip.conf", ".cargo/config.toml"])
def test_broken_settings_are_named_but_not_quoted(tmp_path, name):
    with pytest.raises(UsageError, match=name) as refusal:
        registries(tmp_path, {name: "token hidden"}, PIP_INDEX_URL="https://pip.test/")
    assert "hidden" not in str(refusal.value)
