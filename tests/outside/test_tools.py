"""The real tools work offline in a lane, with what the user has installed."""

import zipfile

import pytest

from tests.support.user import tree

BACKEND = """
import pathlib, shutil
def build_editable(folder, config_settings=None, metadata_directory=None):
    pathlib.Path.home().joinpath("built").touch()
    return pathlib.Path(shutil.copy("shop-1-py3-none-any.whl", folder)).name
"""
UV_PROJECT = """
[project]
name = "shop"
version = "1"
requires-python = ">=3.9"
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>{}</artifactId>
<version>1</version><packaging>pom</packaging>{}</project>"""


def wheel(folder, name):
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", f"print('{name}')")
        archive.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{name}-1.dist-info/RECORD", "")


def test_uv_runs_without_building_again_and_can_still_add(user, in_lane, on_path):
    on_path("uv/bin")
    wheel(user.project, "shop")
    wheel(user.project, "dep")
    user.commit({"pyproject.toml": UV_PROJECT, "backend.py": BACKEND, ".gitignore": "__pycache__\n"})
    user.sh("uv sync -q --offline")
    run = "uv run -q --offline python -c 'import {}'; ls ~ | grep built"
    assert in_lane(run.format("shop"), "--no-check") == "shop\n"
    assert in_lane(f"unset UV_NO_SYNC; {run.format('shop')}", "--no-check") == "shop\nbuilt\n"
    assert in_lane(f"uv add -q --offline dep-1*.whl; {run.format('dep')}", "--no-check") == "dep\nbuilt\n"


@pytest.mark.parametrize("provider", ["bubblewrap", "podman"])
def test_poetrys_environment_is_found_and_is_copy_on_write(user, in_lane, on_path, card, provider):
    on_path("python-runners/bin")
    user.configure("", provider)
    user.env["XDG_CACHE_HOME"] = f"{user.home}/moved"
    user.commit({"pyproject.toml": '[project]\nname = "shop"\n[tool.poetry]\npackage-mode = false\n'})
    environment = user.sh("poetry env use -q /usr/bin/python3; poetry env info --path").strip()
    packages = user.sh(f"cd {environment}/lib/*/site-packages; echo 'print(1)' > dep.py; pwd").strip()
    user.sh(f"echo private > {environment}/pip.conf; mkdir {environment}/../other; touch {environment}/../other/x")
    before = tree(user.home / "moved")
    change = f"echo 'print(2)' > {packages}/dep.py"
    seen = in_lane(
        f"poetry run python -Bm dep; {change}; python -Bm dep; cat {environment}/pip.conf; ls {environment}/.. | wc -l",
        "--no-check",
    )
    assert seen.split() == ["1", "2", "2"]
    assert tree(user.home / "moved") == before
    assert "environments ~/moved/pypoetry/virtualenvs/shop-" in card()


def test_an_active_environment_is_copy_on_write_but_condas_base_is_not_shown_whole(user, at_home, in_lane):
    user.commit({"shop.py": ""})
    at_home(dict.fromkeys(("conda/condabin/x", "conda/conda-meta/x", "conda/envs/shop/conda-meta/x"), ""))
    at_home(dict.fromkeys(("conda/.condarc", "conda/envs/shop/.condarc", "conda/envs/other/x"), "private\n"))
    at_home({"conda/lib/x": "base\n", "conda/envs/shop/lib/x": "shop\n"})
    look = "cat $CONDA_PREFIX/lib/x; grep -rs private ~/conda; touch $CONDA_PREFIX/lib/y 2>/dev/null && echo writable"
    user.env["CONDA_PREFIX"] = f"{user.home}/conda/envs/shop"
    assert in_lane(look) == "shop\nwritable\n"
    user.env["CONDA_PREFIX"] = f"{user.home}/conda"
    assert in_lane(look) == "base\n"
    assert not list(user.home.glob("conda/**/y"))


def test_a_conda_environment_that_only_a_file_names_waits_for_trust(user, at_home, in_lane):
    user.commit({"environment.yml": "name: shop\n"})
    at_home({"miniforge3/envs/shop/conda-meta/history": "made\n"})
    look = "cat ~/miniforge3/envs/shop/conda-meta/history"
    assert "No such file" in in_lane(look)
    user.fanlane("trust", "--yes")
    assert in_lane(look) == "made\n"


def test_go_builds_from_the_users_modules_and_starts_warm(user, in_lane, on_path):
    on_path("go/bin")
    versions = user.home / "proxy/example.test/dep/@v"
    user.write({versions / "v1.0.0.mod": "module example.test/dep\n", versions / "list": "v1.0.0\n"})
    user.write({versions / "v1.0.0.info": '{"Version": "v1.0.0"}'})
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.test/dep@v1.0.0/dep.go", "package dep\nconst N = 1\n")
    user.write({"go.mod": "module shop\n", "shop.go": 'package shop\nimport "example.test/dep"\nconst N = dep.N\n'})
    user.sh("GOPROXY=file://$HOME/proxy GONOSUMDB=example.test go get -modcacherw example.test/dep@v1.0.0")
    user.commit({})
    assert in_lane("go build -v", "--no-check") == "example.test/dep\nshop\n"
    (lane,) = user.run("echo '// Fine.' >> shop.go", options=("--check", "go build"))["lanes"]
    assert lane["check"]["state"] == "passed"
    assert in_lane("echo 'const M = 2' >> shop.go; go build -v", "--no-check") == "shop\n"


def test_pnpm_installs_again_from_the_users_store(user, in_lane, on_path):
    on_path("node/bin", "runners/node_modules/.bin")
    user.write({"package/package.json": '{"name": "dep", "version": "1.0.0"}', "package/index.js": "console.log(1)"})
    user.sh("tar czf dep.tgz package; rm -r package")
    manifest = '{"dependencies": {"dep": "file:dep.tgz"}, "scripts": {"test": "node node_modules/dep"}}'
    user.commit({"package.json": manifest, ".gitignore": "node_modules\n"})
    store = user.sh("pnpm install --silent --offline; pnpm store path")
    before = tree(user.home / ".local/share/pnpm")
    seen = in_lane("pnpm store path; rm node_modules/dep; pnpm install --silent --offline; pnpm -s test", "--no-check")
    assert seen == f"{store}1\n"
    assert tree(user.home / ".local/share/pnpm") == before


def test_maven_uses_what_the_user_downloaded_from_a_mirror(user, at_home, in_lane):
    folder = ".m2/repository/test/parent/1"
    at_home(
        {f"{folder}/parent-1.pom": POM.format("parent", ""), f"{folder}/_remote.repositories": "parent-1.pom>ours="}
    )
    parent = "<parent><groupId>test</groupId><artifactId>parent</artifactId><version>1</version></parent>"
    user.commit({"pom.xml": POM.format("shop", parent)})
    build = "mvn -B -o validate 2>&1 | grep -o -e 'BUILD SUCCESS' -e Non-resolvable | uniq"
    assert in_lane(f"{build}; unset MAVEN_OPTS; {build}", "--no-check") == "BUILD SUCCESS\nNon-resolvable\n"


def test_gradle_builds(user, in_lane):
    user.commit(
        {"build.gradle": "apply plugin: 'java'", "src/main/java/A.java": "class A {}", ".gitignore": ".gradle\n"}
    )
    seen = in_lane("gradle -q --offline --no-daemon classes; find build -name '*.class'; rm -r build", "--no-check")
    assert seen.endswith("/A.class\n")


def test_cargo_knows_the_users_mirror_but_not_its_login(user, at_home, in_lane):
    settings = '[source.crates-io]\nreplace-with = "ours"\n[registries.ours]\ntoken = "private"\n'
    at_home({".cargo/config.toml": f'{settings}index = "sparse+https://me:private@crates.example.test/"\n'})
    user.commit({"f": ""})
    assert "No such file" in in_lane("cat ~/.cargo/config.toml")
    user.write({"Cargo.toml": ""})
    seen = in_lane("cat ~/.cargo/config.toml", "--no-check")
    assert "sparse+https://crates.example.test/" in seen and "private" not in seen


def test_a_check_has_what_its_own_lane_installed_outside_the_project(user):
    user.commit({"requirements.txt": ""})
    user.sh("python3 -m venv --without-pip ~/env")
    user.env["VIRTUAL_ENV"] = f"{user.home}/env"
    install = "touch $(echo ~/env/lib/*/site-packages)/dep.py"
    declare = "echo dep > requirements.txt"
    run = user.run(f"{declare}; {install}", declare, options=("--check", "python -Bc 'import dep'"))
    assert [lane["check"]["state"] for lane in run["lanes"]] == ["passed", "failed"]
    assert not list(user.home.glob("env/**/dep.py"))
