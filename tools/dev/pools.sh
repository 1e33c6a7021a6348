# shellcheck shell=bash
# shellcheck disable=SC2154  # setup.sh sets tools.
# What the tests of the providers for other machines need: sshd, and for the slow ones Incus.

# Unpacked and not installed, which would open this machine to logins.
unpack_sshd() {
  say "unpacking sshd into $tools/sshd"
  as_root "install the libraries of sshd" sh -c 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends openssh-client libwrap0 libnss-wrapper python3 >/dev/null'
  mkdir -p "$tools/sshd"
  (cd "$tools/sshd" && apt-get download -qq openssh-server 2>/dev/null && dpkg -x ./*.deb . && rm ./*.deb)
}

need_sshd() {
  once "$tools/sshd/.installed" openssh-server unpack_sshd
}

# Debian 12 has it only in its backports.
install_incus() {
  local lists=$tools/incus-lists mirror
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | head -n 1)
  [ -n "$mirror" ] || fail "install Incus 6.0 or newer with your system's package manager, then run again."
  mkdir -p "$lists/partial"
  printf 'deb %s %s main\n' "$mirror" bookworm "$mirror" bookworm-backports >"$lists.list"
  say "installing Incus from bookworm-backports"
  as_root "install Incus" sh -c 'apt-get "$@" update -qq && DEBIAN_FRONTEND=noninteractive apt-get "$@" install -qq -y \
    --no-install-recommends incus-base/bookworm-backports incus-client/bookworm-backports >/dev/null' sh \
    -o "Dir::Etc::SourceList=$lists.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$lists"
}

need_incus() {
  have incus || install_incus
}
