"""A lane can add to the caches of the tools that its project uses, and the user's stay as they are."""

import pytest

from tests.support.user import tree

CACHES = {
    ".cache/pip": "requirements.txt",
    ".cache/uv": "uv.lock",
    ".cache/pypoetry/artifacts": "poetry.lock",
    ".npm/_cacache": "package.json",
    ".local/share/pnpm/store": "pnpm-lock.yaml",
    ".cache/node/corepack": "pnpm-lock.yaml",
    ".yarn/berry/cache": "yarn.lock",
    ".cache/ms-playwright": "package.json",
    ".cargo/registry": "crate/Cargo.toml",
    ".cargo/git": "crate/Cargo.toml",
    "go/pkg/mod": "go.mod",
    ".m2/repository": "pom.xml",
    ".gradle/caches/modules-2": "build.gradle",
    ".gradle/wrapper/dists": "build.gradle",
}
PRIVATE = (
    ".npmrc .npm/_logs/log .cargo/credentials.toml .cargo/config.toml .m2/settings.xml .gradle/gradle.properties "
    ".gradle/caches/build-cache-1/other .cache/go-build/other .config/pypoetry/auth.toml .config/uv/uv.toml "
    ".local/share/uv/credentials/x .config/go/env .yarnrc.yml"
)
FIND = "grep -rls {} ~/.[a-z]* ~/go | wc -l"


@pytest.mark.parametrize("provider", ["bubblewrap", "podman"])
def test_caches_are_copy_on_write_and_come_without_logins_or_other_builds(user, at_home, in_lane, card, provider):
    user.configure("", provider)
    user.commit(dict.fromkeys(CACHES.values(), "") | {"package.json": '{"devDependencies": {"playwright": "1"}}'})
    at_home({f"{cache}/old": "cached" for cache in CACHES} | dict.fromkeys(PRIVATE.split(), "token = 'private'"))
    before = {cache: tree(user.home / cache) for cache in CACHES}
    change = f"for cache in {' '.join(CACHES)}; do mv ~/$cache/old ~/$cache/new; done"
    seen = in_lane(f"{change}; {FIND.format('cached')}; {FIND.format('private')}", "--no-check")
    assert seen.split() == [str(len(CACHES)), "0"]
    assert {cache: tree(user.home / cache) for cache in CACHES} == before
    assert all(f"~/{cache}" in card() for cache in CACHES)


def test_a_cache_is_shown_only_to_a_project_that_uses_the_tool(user, at_home, in_lane):
    user.commit({"package.json": "{}"})
    at_home({f"{cache}/old": "cached" for cache in CACHES})
    assert in_lane("cd; grep -rls cached .[a-z]* go") == ".npm/_cacache/old\n"


def test_a_cache_is_found_where_the_user_moved_it_unless_that_is_the_home_folder(user, at_home, in_lane):
    user.commit({"uv.lock": "", "pom.xml": "", "go.mod": ""})
    settings = "<settings><localRepository>${user.home}/jars</localRepository></settings>"
    at_home({"elsewhere/uv/old": "uv\n", "jars/old": "maven\n", ".m2/settings.xml": settings, "old": "home\n"})
    user.env |= {"XDG_CACHE_HOME": f"{user.home}/elsewhere", "GOMODCACHE": str(user.home)}
    seen = in_lane("cat $UV_CACHE_DIR/old ~/.m2/repository/old; ls -A ~/go/pkg/mod", "--no-check")
    assert seen == "uv\nmaven\n"


def test_a_lane_keeps_its_additions_for_its_next_turn_and_no_other_lane_has_them(user, at_home):
    user.commit({"go.mod": ""})
    at_home({"go/pkg/mod/old": ""})
    user.run("ls ~/go/pkg/mod > seen; touch ~/go/pkg/mod/new", "ls ~/go/pkg/mod > seen", options=("--no-check",))
    for lane, expected in (("A", "new\nold\n"), ("B", "old\n")):
        user.fanlane("follow-up", "last", lane, "again")
        user.status("--wait")
        assert [hunk["new_text"] for hunk in user.hunks(lane)] == [expected]


def test_only_the_bases_check_adds_to_the_build_cache(user, in_lane, card):
    user.commit({"go.mod": "", "main.go": "", "name": "base\n"})
    check = "touch ~/.cache/go-build/$(cat name)"
    user.run("echo check > name; touch ~/.cache/go-build/lane", options=("--check", check))
    assert in_lane("ls ~/.cache/go-build", "--no-check") == "base\n"
    assert "~/.cache/go-build: fanlane's own" in card()
    assert not (user.home / ".cache/go-build").exists()
    assert list(user.state.glob("builds/*/go/*/base"))
    user.fanlane("gc", "--all", "--yes")
    assert not list(user.state.glob("builds/*/go/*"))


def test_the_login_in_the_address_of_a_cached_clone_stays_out(user):
    user.commit({"Cargo.toml": "", "go.mod": ""})
    files = ("../.cargo/git/db/a/FETCH_HEAD", "../go/pkg/mod/cache/vcs/b/config")
    user.write(dict.fromkeys(files, "https://me:hunter22@git.example.test/a\n"))
    user.run(f"cat {' '.join(files)} > seen")
    assert user.hunks()[0]["new_text"] == "https://git.example.test/a\n" * 2
