"""Files that a tool on the user's machine, or their CI, runs without being asked to."""

import re

_FOLDERS = (
    ".github/workflows .github/actions .circleci .buildkite .gitea/workflows .forgejo/workflows .woodpecker "
    ".husky .githooks .git-hooks .devcontainer .idea .vscode .zed .helix .cursor .claude .codex .gemini .opencode"
)
_FILES = (
    ".envrc .mise.toml mise.toml .pre-commit-config.yaml lefthook.yml .lefthook.yml .gitattributes .gitmodules "
    ".lfsconfig .gitlab-ci.yml .travis.yml .drone.yml azure-pipelines.yml bitbucket-pipelines.yml jenkinsfile "
    ".nvim.lua .nvimrc .exrc .lazy.lua .dir-locals.el .devcontainer.json .mcp.json opencode.json fanlane.toml "
    ".npmrc .yarnrc.yml .pnpmfile.cjs .cargo/config .cargo/config.toml build.rs sitecustomize.py"
)
_PATTERN = re.compile(
    r"(?:^|/)(?:(?:{})(?:/|$)|(?:{})$)|\.code-workspace$".format(
        *("|".join(map(re.escape, names.split())) for names in (_FOLDERS, _FILES))
    ),
    re.IGNORECASE,
)
_INSTALL_SCRIPT = re.compile(r'"(?:(?:pre|post)?install|prepare)"\s*:')


def runs_on_host(path: str, added_text: str) -> bool:
    if path.rpartition("/")[2] == "package.json":
        return bool(_INSTALL_SCRIPT.search(added_text))
    return bool(_PATTERN.search(path))
