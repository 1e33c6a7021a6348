# shellcheck shell=bash
# What ./dev test --slow installs besides.

need_slow_tools() {
  need_system debootstrap:debootstrap
  need_incus
}
