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

need_incus() {
  have incus || install_backports incus-base incus-client
}
