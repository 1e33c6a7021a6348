# shellcheck shell=bash
# What ./dev installs. Each need_* does nothing when its part is in place.

if [ "$(id -u)" = 0 ]; then
  # The tests run as another user, who cannot read root's home.
  tools=${FANLANE_DEV_TOOLS:-/opt/fanlane-dev}
else
  tools=${FANLANE_DEV_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/fanlane-dev}
fi
agreed=no
uv=$tools/uv/bin/uv
umask 022
# shellcheck source=tools/dev/remote.sh
. tools/dev/remote.sh
# shellcheck source=tools/dev/ecosystems.sh
. tools/dev/ecosystems.sh

say() { printf 'dev: %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null; }
is_mac() { [ "$(uname -s)" = Darwin ]; }

fail() {
  say "$@"
  exit 1
}

as_root() {
  local purpose=$1 answer
  shift
  if [ "$(id -u)" = 0 ]; then
    "$@"
    return
  fi
  have sudo || fail "root is needed to $purpose, and sudo is missing. As root, run: $*"
  if [ "$agreed" != yes ]; then
    [ -t 0 ] || fail "sudo is needed to $purpose. Run again in a terminal, or agree with ./dev --yes."
    read -rp "dev: use sudo to $purpose? [y/N] " answer
    [[ $answer == [yY]* ]] || fail "stopped without sudo. As root, run: $*"
  fi
  sudo "$@"
}

# Runs the command after STAMP and INPUT unless it last succeeded with the same INPUT.
once() {
  local stamp=$1 digest
  digest=$(cksum <<<"$2")
  shift 2
  [ "$(cat "$stamp" 2>/dev/null)" = "$digest" ] && return
  "$@"
  echo "$digest" >"$stamp"
}

# Takes PROGRAM:PACKAGE pairs, and installs the packages of the programs that are missing. A path may stand for a program.
need_system() {
  local pair missing=()
  for pair; do
    PATH=$PATH:/usr/sbin:/sbin have "${pair%%:*}" || [[ $pair == /* && -e ${pair%%:*} ]] || missing+=("${pair#*:}")
  done
  [ ${#missing[@]} -eq 0 ] && return
  have apt-get || fail "install these with your system's package manager, then run again: ${missing[*]}"
  say "installing system packages: ${missing[*]}"
  as_root "install ${missing[*]}" sh -c 'apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null' sh "${missing[@]}"
}

debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | head -n 1
}

conda_create() {
  local folder=$1 installer
  shift
  installer=$(command -v micromamba mamba conda | head -n 1) || true
  [ -n "$installer" ] || fail "$* comes from conda-forge. Install micromamba, mamba or conda, then run again."
  say "installing $* from conda-forge into $folder"
  rm -rf "$folder"
  MAMBA_ROOT_PREFIX=$tools/mamba "$installer" create -qy -p "$folder" --override-channels -c conda-forge "$@" >/dev/null ||
    fail "could not install $*. For the reason, run: $installer create --dry-run -n probe -c conda-forge $*"
}

need_conda() {
  local folder=$tools/$1
  shift
  once "$folder/.installed" "$*" conda_create "$folder" "$@"
}

need_uv() {
  [ -x "$uv" ] && return
  mkdir -p "$tools/uv/bin"
  if have uv; then
    cp "$(command -v uv)" "$uv"
    return
  fi
  python3 -m pip --version >/dev/null 2>&1 || need_system pip3:python3-pip
  say "installing uv into $tools/uv"
  python3 -m pip install --quiet --disable-pip-version-check --upgrade --target "$tools/uv" uv 2>&1 |
    { grep -v '^WARNING' >&2 || true; }
}

# Prints the path of a Python 3.12 or newer.
find_python() {
  local candidate
  for candidate in "$tools/python/bin/python3" /usr/bin/python3.{12,13,14}; do
    [ -x "$candidate" ] && echo "$candidate" && return
  done
  [ "$(id -u)" != 0 ] && "$uv" python find --system --no-project '>=3.12' 2>/dev/null && return
  if have micromamba || have mamba || have conda; then
    need_conda python python=3.12
    echo "$tools/python/bin/python3"
    return
  fi
  say "installing Python 3.12 into $tools/pythons"
  export UV_PYTHON_INSTALL_DIR=$tools/pythons
  "$uv" python install --quiet --no-bin 3.12 ||
    fail "uv could not download Python. Install Python 3.12 or newer, or micromamba, then run again."
  "$uv" python find --managed-python --no-project 3.12
}

install_python_packages() {
  local python
  need_uv
  if ! .venv/bin/python -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null; then
    python=$(find_python)
    "$uv" venv --quiet --clear --python "$python" .venv
  fi
  say "installing fanlane and its Python dependencies into .venv"
  "$uv" pip install --quiet --python .venv --compile-bytecode --link-mode copy --constraints constraints.txt -e . "$@"
}

need_product() {
  need_system git:git
  .venv/bin/python -c '' 2>/dev/null || rm -f .venv/.installed*
  once .venv/.installed "$(pwd; cat pyproject.toml constraints.txt)" install_python_packages
}

need_sandbox() {
  # On a Mac, fanlane itself says what Podman lacks.
  { is_mac || have bwrap; } && return
  .venv/bin/fanlane doctor >/dev/null 2>&1 || need_system bwrap:bubblewrap
}

link_program() {
  local link=$HOME/.local/bin/fanlane
  [ ! -e "$link" ] || [ "$link" -ef .venv/bin/fanlane ] || fail "$link is another program. Remove it, then run again."
  mkdir -p "${link%/*}"
  ln -sf "$PWD/.venv/bin/fanlane" "$link"
  say "linked $link to this checkout"
  have fanlane || say "put its folder on your PATH: export PATH=\"\$HOME/.local/bin:\$PATH\""
}

# Installs the packages of FOLDER/package.json into the tools folder, as NAME.
install_node_packages() {
  say "installing the packages of $1/package.json into $tools/$2"
  mkdir -p "$tools/$2"
  cp "$1/package.json" "$tools/$2/"
  (cd "$tools/$2" && PATH=$tools/node/bin:$PATH npm install --silent --no-audit --no-fund --no-package-lock)
}

vscode_npm() {
  (cd editors/vscode && PATH=$tools/node/bin:$tools/uv/bin:$PATH npm "$@")
}

need_vscode_packages() {
  need_conda node nodejs=22
  once editors/vscode/node_modules/.installed "$(cat editors/vscode/package.json)" \
    vscode_npm install --silent --no-audit --no-fund --no-package-lock
}

need_vsix() {
  local sources
  need_vscode_packages
  need_uv
  # It holds the server's wheel too.
  sources=$(find editors/vscode/{src,webview,media,*.json,*.mjs,*.md} server providers pyproject.toml constraints.txt \
    -type f -not -name '*.pyc' -exec cksum {} +)
  [ -f editors/vscode/fanlane.vsix ] || rm -f editors/vscode/node_modules/.packaged
  once editors/vscode/node_modules/.packaged "$sources" vscode_npm run --silent vsix >/dev/null
}

# The released source trees that the tests replay, each project's older and newer one.
download_releases() {
  local name older newer
  say "downloading the source releases of tools/dev/releases.txt into $tools/releases"
  rm -rf "$tools/releases"
  while read -r name older newer; do
    for release in "older/$name==$older" "newer/$name==$newer"; do
      "$uv" tool run --quiet --python .venv/bin/python pip download -qq --no-deps --no-binary "$name" \
        --dest "$tools/releases/$name/${release%%/*}" "${release#*/}" </dev/null
    done
  done <tools/dev/releases.txt
}

# Installs PACKAGE... as Debian 12 has them in its backports, without adding those to the system's sources.
install_backports() {
  local lists=$tools/backports mirror
  mirror=$(debian_mirror)
  [ -n "$mirror" ] || fail "install recent versions of these with your system's package manager, then run again: $*"
  mkdir -p "$lists/partial"
  printf 'deb %s %s main\n' "$mirror" bookworm "$mirror" bookworm-backports >"$lists.list"
  say "installing from bookworm-backports: $*"
  # shellcheck disable=SC2016
  as_root "install $*" sh -c 'packages=$1; shift; apt-get "$@" update -qq && DEBIAN_FRONTEND=noninteractive apt-get "$@" \
    install -qq -y --no-install-recommends $packages >/dev/null' sh "$(printf '%s/bookworm-backports ' "$@")" \
    -o "Dir::Etc::SourceList=$lists.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$lists" -o DPkg::Lock::Timeout=600
}

need_gvisor() {
  have runsc && return
  # In Debian 12's own build, ls and stat fail.
  if grep -qs bookworm /etc/os-release; then install_backports runsc; else need_system runsc:runsc; fi
}

# Every package that installing fanlane takes, since the tests of that have no network.
download_wheels() {
  say "downloading fanlane's dependencies as wheels into $tools/wheels"
  rm -rf "$tools/wheels"
  "$uv" tool run --quiet --python .venv/bin/python pip wheel -qq --constraint constraints.txt \
    --wheel-dir "$tools/wheels" . hatchling
  rm "$tools"/wheels/fanlane-*
}

test_user() {
  if [ "$(id -u)" = 0 ]; then echo fanlane-test; else id -un; fi
}

need_test_tools() {
  ! is_mac || fail "the tests and linters need Linux. To check the sandboxes on this Mac, run: fanlane doctor --verify"
  need_product
  once .venv/.installed-dev "$(cat pyproject.toml constraints.txt)" install_python_packages --group dev
  need_system bwrap:bubblewrap podman:podman runc:runc newuidmap:uidmap catatonit:catatonit socat:socat ip:iproute2 \
    curl:curl openssl:openssl git-lfs:git-lfs mkfs.xfs:xfsprogs mkfs.ext4:e2fsprogs rg:ripgrep cc:gcc chromium:chromium
  need_system Xtigervnc:tigervnc-standalone-server certutil:libnss3-tools
  need_system gnome-keyring-daemon:gnome-keyring dbus-daemon:dbus-daemon dbus-send:dbus-bin
  need_conda node nodejs=22
  need_sshd
  need_gvisor
  need_conda rust rust=1.90
  need_ecosystems
  need_conda nvim-0.11 nvim=0.11
  need_conda nvim-0.12 nvim=0.12
  need_conda bubblewrap bubblewrap=0.11
  need_conda git 'git>=2.45'
  need_conda selene selene=0.29
  need_conda code-server code-server=4.114
  once "$tools/agents/.installed" "$(cat tools/agents/package.json)" install_node_packages tools/agents agents
  once "$tools/browser/.installed" "$(cat tools/browser/package.json)" install_node_packages tools/browser browser
  once "$tools/vite/.installed" "$(cat tools/vite/package.json)" install_node_packages tools/vite vite
  once "$tools/releases/.installed" "$(cat tools/dev/releases.txt)" download_releases
  once "$tools/wheels/.installed" "$(sed -n '/^dependencies/,/^]/p' pyproject.toml; cat constraints.txt)" download_wheels
  if ! id "$(test_user)" >/dev/null 2>&1; then
    say "adding the user $(test_user), so that the tests run without root"
    useradd --no-create-home --shell /usr/sbin/nologin "$(test_user)"
  fi
}
