"""Projects in every shape that users have them in.

Each function of `SHAPES` takes an empty folder and an environment with its own HOME, builds a project, and returns the
folder to start in. That folder holds `notes.txt`, for a lane to edit.
"""

import os
import subprocess

SHAPES = {}

ODD_NAMES = (
    "é b.txt",
    ":(glob)*",
    "-rf",
    'quo"te\\back',
    "new\nline",
    "tab\there",
    "[a]?$x;&|",
    "trailing ",
    os.fsdecode(b"latin-\xe9"),
    "n" * 255,
)

_PRELUDE = """
export GIT_AUTHOR_NAME=u GIT_AUTHOR_EMAIL=u@example.test GIT_COMMITTER_NAME=u GIT_COMMITTER_EMAIL=u@example.test
commit() { git add -A; git commit -qm "$1"; }
notes() { printf 'one\\ntwo\\nthree\\n' > notes.txt; }
start() { mkdir -p "$1"; cd "$1"; git init -qb main; notes; }
"""


def sh(folder, env, script):
    """Runs a script that can use `start FOLDER`, `notes` and `commit MESSAGE`. Returns what it printed."""
    done = subprocess.run(
        ["sh", "-ec", _PRELUDE + script], cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True
    )
    assert done.returncode == 0, os.fsdecode(done.stdout + done.stderr)
    return os.fsdecode(done.stdout)


def shape(name, script, start="project"):
    def build(folder, env):
        sh(folder, env, script)
        return folder / start

    SHAPES[name] = build


shape("clean", "start project; commit start")
shape(
    "dirty",
    """
    start project
    for name in staged unstaged both deleted stashed; do echo old > $name; done
    echo .env > .gitignore; commit start
    echo stashed > stashed; git stash -q
    echo staged > staged; echo staged > both; git add staged both
    echo unstaged > unstaged; echo unstaged > both; echo untracked > untracked; rm deleted
    echo intended > intended; git add -N intended
    echo SECRET=1 > .env; mkdir empty
    """,
)
shape(
    "merging",
    """
    start project; echo base > clash; commit start
    git checkout -qb side; echo side > clash; commit side
    git checkout -q main; echo main > clash; commit main
    ! git merge -q side
    """,
)
shape("no-commits", "start project")
shape("empty-commit", "start project; git commit -q --allow-empty -m start")
shape("no-git", "mkdir -p project/sub; cd project; notes; echo x > sub/file; echo SECRET=1 > .env")
shape("detached", "start project; commit start; git checkout -q --detach")
shape("linked-worktree", "start main; commit start; git worktree add -qb side ../project; echo x > ../project/new")
shape(
    "monorepo-subfolder",
    "start project; mkdir -p packages/a packages/b; echo b > packages/b/file; cd packages/a; notes; commit start",
    start="project/packages/a",
)
shape(
    "nested-repositories",
    """
    (start remote; echo '*.tmp' > .gitignore; commit library)
    start project; echo '*.log' > .gitignore
    for name in library absent; do git -c protocol.file.allow=always submodule -q add ../remote $name; done
    commit start; git submodule -q deinit -f absent
    git clone -q ../remote clone; rm -rf ../remote
    echo dirty >> library/notes.txt; echo x > library/scratch.tmp; echo x > library/kept.log
    """,
)
shape(
    "lfs",
    """
    start project; git lfs install --local > /dev/null; git lfs track '*.bin' > /dev/null
    printf 'large\\0content' > data.bin; touch -d '1 hour ago' data.bin; commit start
    """,
)
shape(
    "filter",
    """
    start project; echo '*.secret filter=rot' > .gitattributes
    git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
    git config filter.rot.required true
    echo plain > a.secret; touch -d '1 hour ago' a.secret; commit start
    """,
)
shape(
    "line-endings",
    """
    start project; git config core.autocrlf true; echo '*.bat eol=crlf' > .gitattributes
    printf 'a\\r\\nb\\r\\n' | tee crlf.txt > run.bat; printf 'a\\r\\nb\\n' > mixed.txt; commit start
    """,
)
_TWO_FOLDERS = "start project; mkdir in out; echo in > in/file; echo out > out/file; commit start; "
shape("sparse", _TWO_FOLDERS + "git sparse-checkout set --cone --no-sparse-index in")
shape("sparse-index", _TWO_FOLDERS + "git sparse-checkout set --cone --sparse-index in")
shape("split-index", _TWO_FOLDERS + "git update-index --split-index --untracked-cache")
shape(
    "shallow",
    '(start remote; commit first; echo x > x; commit start); git clone -q --depth 1 "file://$PWD/remote" project',
)
shape("borrowed-objects", "(start remote; commit start); git clone -q --shared remote project")
shape("sha256", "GIT_DEFAULT_HASH=sha256; export GIT_DEFAULT_HASH; start project; commit start")
shape(
    "tracked-but-ignored",
    """
    start project; mkdir build vendor; echo kept | tee build/kept vendor/kept > kept.log; commit start
    printf 'build/\\nvendor/\\n*.log\\nnotes.txt\\n' > .gitignore; commit ignore
    echo output | tee build/output > other.log
    """,
)
shape(
    "links-and-modes",
    """
    start project; mkdir folder; echo x > folder/file; echo x | tee tool > private; chmod 755 tool; chmod 600 private
    ln -s folder to-folder; ln -s missing dangling; ln -s / to-root; : > empty; commit start
    """,
)
# Whatever git runs of these leaves a file named `ran` in the project, where any check of it will notice.
shape(
    "personal-settings",
    """
    start project; commit start; echo x > private.swp; echo x > local.txt; echo local.txt >> .git/info/exclude
    mkdir "$HOME/hooks"; printf '#!/bin/sh\\ntouch "%s/ran"; exit 1\\n' "$PWD" > "$HOME/fail"; chmod +x "$HOME/fail"
    for hook in pre-commit post-checkout post-index-change reference-transaction; do
      cp "$HOME/fail" "$HOME/hooks/$hook"; cp "$HOME/fail" .git/hooks/$hook
    done
    echo '*.swp' > "$HOME/ignore"
    for key in core.fsmonitor core.pager core.editor core.askPass diff.external gpg.program; do
      git config --global $key "$HOME/fail"
    done
    while read -r key value; do git config --global "$key" "$value"; done <<END
    core.hooksPath $HOME/hooks
    core.excludesFile ~/ignore
    commit.gpgSign true
    color.ui always
    core.quotePath true
    core.safecrlf true
    diff.noprefix true
    status.showUntrackedFiles no
    user.useConfigOnly true
    submodule.recurse true
    safe.bareRepository explicit
    feature.manyFiles true
END
    """,
)


def _odd_names(folder, env):
    project = folder / "my proj é, a:b"
    for holder in (project / "tracked", project / ":un tracked\n", project):
        holder.mkdir(parents=True, exist_ok=True)
        for name in ODD_NAMES:
            (holder / name).write_text("odd\n")
    sh(project, env, "start .; git add tracked notes.txt; git commit -qm start")
    return project


SHAPES["odd-names"] = _odd_names
