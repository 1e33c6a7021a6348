"""Lanes build and test real projects with the user's own tools, and get none of those tools' tokens."""

import os

import pytest

from fanlane.workspace.outside.toolchains import find_toolchains
from tests.workspace.site import BOTH_METHODS, untouched

SYSTEM = "/usr/local/bin:/usr/bin:/bin"

PYTHON = """
    mkdir -p src/calc; echo 'def add(a, b): return a + b' > src/calc/__init__.py
    printf '[project]\\nname = "calc"\\nversion = "1"\\n' > pyproject.toml
    echo 'import calc; assert calc.add(2, 2) == 4, "wrong sum"' > check.py
    printf '__pycache__/\\n*.egg-info/\\n.venv/\\n' > .gitignore
    {python} -m venv --without-pip --system-site-packages .venv; {install}; commit start
"""
PIP_INSTALL = ".venv/bin/python -m pip install -q --no-index --no-build-isolation --no-cache-dir -e ."

NODE = """
    mkdir -p packages/calc packages/app; echo node_modules > .gitignore
    echo '{"private": true, "workspaces": ["packages/*"]}' > package.json
    echo '{"name": "calc", "version": "1.0.0"}' > packages/calc/package.json
    echo 'exports.add = (a, b) => a + b' > packages/calc/index.js
    echo '{"name": "app", "dependencies": {"calc": "*"}, "scripts": {"test": "node ."}}' > packages/app/package.json
    echo 'require("assert").equal(require("calc").add(2, 2), 4, "wrong sum")' > packages/app/index.js
    npm install --offline --no-audit --silent; commit start
"""

RUST = """
    mkdir -p src .cargo crates/two/src; echo target > .gitignore
    printf '[package]\\nname = "calc"\\nedition = "2021"\\n[lib]\\ndoctest = false\\n' > Cargo.toml
    printf '[dependencies]\\ntwo = "1"\\n' >> Cargo.toml
    printf '[source.crates-io]\\nreplace-with = "local"\\n[source.local]\\n' > .cargo/config.toml
    echo "directory = 'crates'" >> .cargo/config.toml
    echo 'pub fn add(a: u8, b: u8) -> u8 { a + b }' > src/lib.rs
    echo '#[test] fn sum() { assert!(add(two::TWO, 2) == 4, "wrong sum") }' >> src/lib.rs
    (
      cd crates/two; echo 'pub const TWO: u8 = 2;' > src/lib.rs
      printf '[package]\\nname = "two"\\nversion = "1.0.0"\\nedition = "2021"\\n' > Cargo.toml
      echo '{"files": {}}' > .cargo-checksum.json
    )
    cargo test -q --offline; commit start
"""


def break_test_and_reinstall(lane, source, test, reinstall):
    before = untouched(lane.site.user)
    lane.run(test)
    status, printed = lane.attempt(f"sed -i 's/a + b/a - b/' {source}; {test}")
    assert status != 0
    assert "wrong sum" in printed
    lane.run(f"sed -i 's/a - b/b + a /' {source}; {reinstall}; {test}")
    assert lane.changed().keys() == {source}
    assert untouched(lane.site.user) == before


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_python_with_an_editable_install_in_a_virtualenv(site, tools, method):
    # The interpreter is not on the PATH: only the virtualenv says where it is.
    site.project(PYTHON.format(python=tools / "python/bin/python3", install=PIP_INSTALL))
    reinstall = f"rm -r .venv/lib/*/site-packages/*; {PIP_INSTALL}"
    break_test_and_reinstall(
        site.lane(method=method), "src/calc/__init__.py", ".venv/bin/python -B check.py", reinstall
    )


@pytest.mark.parametrize("provider", ["bubblewrap", "podman"])
def test_npm_workspaces(site, tools, monkeypatch, provider):
    monkeypatch.setenv("PATH", f"{tools}/node/bin:{SYSTEM}")
    lane = site.project(NODE).lane()
    lane.provider = provider
    break_test_and_reinstall(lane, "packages/calc/index.js", "npm test -w app", "npm ci --offline --no-audit")


def test_a_cargo_crate(site, tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{tools}/rust/bin:{SYSTEM}")
    lane = site.project(RUST).lane()
    assert "Compiling" not in lane.run("cargo test --offline")
    break_test_and_reinstall(lane, "src/lib.rs", "cargo test -q --offline", "rm -r target/*")


INSTALLED = """
    tool() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\\n%s\\n' "$2" > "$1"; chmod +x "$1"; }
    data() { mkdir -p "$(dirname "$1")"; echo "$2" > "$1"; }
    cd ~
    tool .pyenv/shims/snake 'exec ~/.pyenv/libexec/pyenv'; tool .pyenv/libexec/pyenv 'cat ~/.pyenv/versions/3/lib/x'
    data .pyenv/versions/3/lib/x pyenv
    node=.nvm/versions/node/v22
    tool $node/lib/node_modules/x/cli 'cat "$(dirname "$(realpath "$0")")/x"'; data $node/lib/node_modules/x/x nvm
    mkdir $node/bin; ln -s ../lib/node_modules/x/cli $node/bin/packaged
    tool .cargo/bin/rustup 'cat "$RUSTUP_HOME/toolchains/stable/x"'; ln -s rustup .cargo/bin/crab
    data .rustup/toolchains/stable/x rustup
    tool sdk/go/bin/gopher 'cat ~/sdk/go/src/x'; mkdir -p sdk/go/pkg/tool
    data sdk/go/src/x go
    uv=.local/share/uv; tool $uv/python/3/bin/python3 "cat ~/$uv/python/3/lib/x"; data $uv/python/3/lib/x uv
    tool $uv/tools/lint/bin/lint "exec ~/$uv/tools/lint/bin/python"; data $uv/tools/lint/pyvenv.cfg ''
    ln -s ~/$uv/python/3/bin/python3 $uv/tools/lint/bin/python
    mkdir .local/bin; ln -s ~/$uv/tools/lint/bin/lint .local/bin/lint
    tool conda/bin/boa 'cat ~/conda/lib/x'; data conda/lib/x conda; mkdir conda/conda-meta
    tool scripts/own 'echo own'; tool at-home 'echo at home'
    for secret in .cargo/credentials.toml .cargo/config.toml $node/etc/npmrc .npmrc .pypirc $uv/credentials/x \\
        conda/.condarc conda/ssl/key.pem scripts/token .ssh/key .local/state/fanlane/state.db .config/go/env; do
      data $secret TOKEN
    done
    chmod +x .ssh/key; ln -s ~/.ssh/key .local/bin/key
"""
ON_PATH = (
    ".pyenv/shims .nvm/versions/node/v22/bin .cargo/bin sdk/go/bin .local/bin conda/bin scripts .ssh .local . gone"
)


def test_tools_in_the_home_folder_work_read_only_and_without_their_tokens(site, monkeypatch):
    site.project(INSTALLED)
    monkeypatch.setenv("PATH", ":".join([*(f"{site.user}/{name}" for name in ON_PATH.split()), "", ".", SYSTEM]))
    lane = site.lane()
    seen = lane.run("snake; packaged; crab; gopher; lint; boa; own")
    assert seen.split() == ["pyenv", "nvm", "rustup", "go", "uv", "conda", "own"]
    search = "grep -Rls TOKEN ~ || true"
    assert len(site.sh(search).splitlines()) == 13
    assert lane.run(search) == ""
    assert lane.attempt("at-home")[0] == 127
    assert "Read-only" in lane.attempt("touch ~/.cargo/bin/x")[1]


def test_an_agent_runs_with_its_packages_though_it_is_not_on_the_path(site, tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{tools}/node/bin:{SYSTEM}")
    lane, codex = site.project().lane(), str(tools / "agents/node_modules/.bin/codex")
    assert lane.attempt(f"{codex} --version")[0] == 127
    assert "codex" in lane.run(f"{codex} --version", programs=[codex])


def test_an_agents_interpreter_is_found_beside_it_when_the_path_is_bare(site):
    site.project("""
        mkdir -p ~/tool/bin; cd ~/tool/bin; echo '#!/usr/bin/env runtime' > agent
        printf '#!/bin/sh\\necho interpreted' > runtime; chmod +x agent runtime
    """)
    agent = f"{site.user}/tool/bin/agent"
    assert site.lane().run(agent, programs=[agent]) == "interpreted\n"


def test_a_project_cannot_ask_for_other_folders_by_posing_as_a_virtualenv(site):
    site.project("""
        mkdir -p fake/bin ~/other/bin ~/other/lib; touch ~/other/bin/tool; chmod +x ~/other/bin/tool
        echo "home = $HOME/other/bin" > fake/pyvenv.cfg; ln -s ~/other/bin/tool fake/bin/python
    """)
    environ = {"HOME": str(site.user), "PATH": f"{site.root}/fake/bin"}
    found = find_toolchains(environ, site.root)
    assert (found.mounts, found.path) == ((), f"{site.root}/fake/bin:{SYSTEM}")
    os.rename(site.user / "other/bin/tool", site.user / "other/bin/python3")
    assert len(find_toolchains(environ, site.root).mounts) == 2


def test_only_variables_that_name_a_toolchain_are_passed_on(site):
    site.project("mkdir -p ~/jdk/bin")
    environ = {"HOME": str(site.user), "JAVA_HOME": f"{site.user}/jdk", "GOROOT": str(site.user), "NPM_TOKEN": "x"}
    found = find_toolchains(environ | {"PYENV_VERSION": "3.12"}, site.root)
    assert found.env == {"JAVA_HOME": f"{site.user}/jdk", "PYENV_VERSION": "3.12"}
