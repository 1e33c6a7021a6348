"""Code beside a project comes in if the user installed it. If only a file names it, it waits for `fanlane trust`."""

import pytest

from fanlane.workspace.outside.local_dependencies import find_needs

VENV = "python3 -m venv --without-pip {0}; echo {1} > $(echo {0}/lib/*/site-packages)/money.pth"
IMPORT = ".venv/bin/python -Bc 'import money; print(money.RATE)'"
COMMIT = "git -c user.name=u -c user.email=u@example.test commit -qm start"


def test_an_installed_sibling_comes_without_its_ignored_files_secrets_and_history(user, at_home, in_lane, card):
    user.commit({".gitignore": ".venv\n", "shop.py": ""})
    at_home({"mono/.gitignore": "*.csv\n", "mono/money/pyproject.toml": "", "mono/money/src/money.py": "RATE = 3\n"})
    at_home(dict.fromkeys(("mono/other.py", "mono/money/customers.csv", "mono/money/.env"), "private"))
    user.sh("git init -q ~/mono;" + VENV.format(".venv", "~/mono/money/src"))
    seen = in_lane(f"{IMPORT}; (cd ~/mono; find . -type f | sort; touch money/x 2>&1 | grep -o Read-only)")
    assert seen.split() == ["3", "./money/pyproject.toml", "./money/src/money.py", "Read-only"]
    assert "siblings ~/mono/money" in card()


def test_a_sibling_that_was_mended_counts_in_a_new_run_and_in_checking_again(user, at_home):
    user.commit({".gitignore": ".venv\n", "f": ""})
    at_home({"money/money.py": "RATE = 3\n"})
    user.sh(VENV.format(".venv", "~/money"))
    check = ("--check", f"{IMPORT} | grep 4")
    first = user.run("echo a > f", options=check)
    assert first["lanes"][0]["check"]["state"] == "failed"
    at_home({"money/money.py": "RATE = 4\n"})
    user.run("echo b > f", options=check)
    for arguments in (("compare", "last"), ("check", first["id"], "--lanes")):
        assert user.fanlane(*arguments, "--json")["evidence"]["base"]["state"] == "passed"


def test_an_environment_that_came_with_the_repository_brings_no_sibling(user, at_home):
    at_home({"money/money.py": ""})
    user.commit({"shop.py": ""})
    user.sh(VENV.format(".venv", "~/money"))
    assert find_needs(user.project, user.env).installed == (user.home / "money",)
    user.sh(f"git add -f .venv/lib; {COMMIT}")
    assert find_needs(user.project, user.env).installed == ()


def test_the_home_folder_and_its_keys_are_neither_siblings_nor_offered(user, at_home):
    at_home({".ssh/config": "", "lib/code": ""})
    user.sh("ln -s .. home; ln -s ../.ssh keys; ln -s ../lib lib; ln -s /etc etc")
    user.commit({".gitignore": ".venv\n", "shop.py": ""})
    user.sh(VENV.format(".venv", "~"))
    needs = find_needs(user.project, user.env)
    assert (needs.installed, [each.by for each in needs.named]) == ((), ["lib"])


def test_a_package_that_npm_linked_comes_with_its_own_dependencies(user, at_home, in_lane, on_path):
    on_path("node/bin")
    at_home({"money/package.json": '{"name": "money", "version": "1.0.0"}', "money/.env": "private"})
    at_home({"money/index.js": "module.exports = require('rate')", "money/node_modules/rate.js": "module.exports = 3"})
    user.commit({".gitignore": "node_modules\n", "package.json": "{}"})
    user.sh("npm install --offline --no-audit --silent ../money")
    assert in_lane("node -p 'require(\"money\")'; ls -A ../money") == "3\nindex.js\nnode_modules\npackage.json\n"


def test_a_siblings_link_shows_nothing_more(user, at_home, in_lane):
    at_home({"money/package.json": "seen\n", "private/f": "private\n"})
    user.commit({".gitignore": "node_modules\n"})
    user.sh("mkdir node_modules; ln -s ~/money node_modules/money; ln -s ~/private ~/money/node_modules")
    assert in_lane("cat ~/money/package.json ~/money/node_modules/f 2>/dev/null") == "seen\n"


@pytest.mark.parametrize(
    ("manifest", "text"),
    [
        ("Cargo.toml", '[target.x.dependencies]\nlib = { path = "../lib" }'),
        ("go.mod", "module shop\nreplace (\n\texample.test/lib v1.0.0 => ../lib\n)"),
        ("go.work", "use (\n\t.\n\t../lib\n)"),
        ("web/package.json", '{"scripts": {"x": "../../other"}, "dependencies": {"lib": "file:../../lib"}}'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nlib = { path = "../lib", develop = true }'),
        ("requirements-dev.txt", "pytest\n-e ../lib[test]\n"),
        ("pom.xml", "<parent><relativePath>../lib/pom.xml</relativePath></parent>"),
        ("settings.gradle.kts", 'includeBuild("../lib")'),
        ("CMakeLists.txt", "add_subdirectory(${CMAKE_CURRENT_SOURCE_DIR}/../lib lib)"),
    ],
)
def test_a_path_in_a_manifest_is_only_named(user, at_home, manifest, text):
    at_home({"lib/code": "", "other/code": ""})
    user.commit({manifest: text})
    needs = find_needs(user.project, user.env)
    assert (needs.installed, [(each.path, each.by) for each in needs.named]) == ((), [(user.home / "lib", manifest)])


def test_cargo_builds_a_path_dependency_after_one_step_of_consent(user, at_home, in_lane, on_path):
    on_path("rust/bin")
    crate = '[package]\nname = "{0}"\nedition = "2021"\n[dependencies]\n{1} = {{ path = "../{1}" }}\n'
    at_home({"lib/Cargo.toml": crate.format("lib", "rate"), "lib/src/lib.rs": "pub use rate::RATE;", "lib/.env": "x"})
    at_home({"rate/Cargo.toml": '[package]\nname = "rate"\n', "rate/src/lib.rs": "pub const RATE: u8 = 3;"})
    user.commit({"Cargo.toml": crate.format("shop", "lib"), "src/main.rs": 'fn main() { println!("{}", lib::RATE) }'})
    build = ("cargo run -q --offline && ls -A ../lib; rm -rf target", "--no-check")
    assert "failed to" in in_lane(*build)
    assert "~/lib, which Cargo.toml names" in user.status()["notes"][0]
    assert "../lib/Cargo.toml: ~/rate" in user.fanlane("trust", "--yes")
    assert in_lane(*build) == "3\nCargo.toml\nsrc\n"
    assert not any("fanlane trust" in note for note in user.status()["notes"])


def test_consent_to_a_link_ends_when_it_leads_elsewhere_or_is_revoked(user, at_home, in_lane):
    at_home({"one/f": "one\n", "two/f": "two\n"})
    user.sh("ln -s ../one shared")
    user.commit({"f": ""})
    user.fanlane("trust", "--yes")
    assert in_lane("cat shared/f") == "one\n"
    user.sh("mv ~/one ~/gone; ln -s two ~/one")
    assert "No such file" in in_lane("cat shared/f")
    user.fanlane("trust", "--yes")
    assert in_lane("cat shared/f") == "two\n"
    user.fanlane("trust", "--revoke")
    assert "No such file" in in_lane("cat shared/f")


def test_a_linked_dependency_folder_is_copy_on_write_once_granted(user, at_home, in_lane):
    at_home({"main/node_modules/old": ""})
    user.commit({".gitignore": "node_modules\n"})
    user.sh("ln -s ../main/node_modules node_modules")
    assert "No such file" in in_lane("ls node_modules/")
    assert "copy-on-write" in user.fanlane("trust", "--yes")
    assert in_lane("touch node_modules/new; ls node_modules/") == "new\nold\n"
    assert user.sh("ls node_modules/") == "old\n"


def test_a_link_to_large_data_is_shown_whole_and_not_copied(user, in_lane, card):
    user.sh("mkdir ~/data; truncate -s 1G ~/data/large; ln -s ../data data")
    user.commit({"f": ""})
    assert "with all that is in it" in user.fanlane("trust", "--yes")
    assert in_lane("ls data/") == "large\n"
    assert "read-only ~/data" in card()
    assert not list(user.state.rglob("large"))


def test_worktreeinclude_has_gitignores_syntax_and_waits_for_trust(user, in_lane):
    rules = "# Ours.\n*.local\n!b.local\n/data/\n"
    user.commit({".gitignore": "*.local\ndata/\nother\n", ".worktreeinclude": rules, "sub/f": ""})
    user.write({name: f"{name}\n" for name in ("sub/a.local", "b.local", "data/deep/c", "sub/data/d", "other")})
    look = "cat sub/a.local b.local data/deep/c sub/data/d other 2>/dev/null"
    assert in_lane(look) == ""
    assert ".worktreeinclude" in user.status()["notes"][0]
    assert ".worktreeinclude: *.local" in user.fanlane("trust", "--yes")
    assert in_lane(look) == "sub/a.local\ndata/deep/c\n"
    user.write({".worktreeinclude": rules.replace("!b.local\n", "")})
    assert in_lane(look) == ""
