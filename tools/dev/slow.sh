# shellcheck shell=bash
# What ./dev test --slow installs besides.

# shellcheck source=tools/dev/vms.sh
. tools/dev/vms.sh

need_slow_tools() {
  need_system debootstrap:debootstrap
  need_vm_tools
  need_incus
}
