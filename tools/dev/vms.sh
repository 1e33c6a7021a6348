# shellcheck shell=bash disable=SC2154
# What the tests of the VM providers need: QEMU, and the parts of a Debian machine to emulate.

# Microsandbox needs KVM. This machine's emulated processor has it, whatever the real one has. podman-ssh logs into it too.
install_outer_machine() {
  local folder=$tools/outer-machine
  say "installing a Debian machine to emulate into $folder"
  as_root "run debootstrap" rm -rf "$folder"
  mkdir -p "$folder/kernel"
  (cd "$folder" &&
    apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ { print $2; exit }')" &&
    dpkg -x ./*.deb kernel && rm ./*.deb)
  as_root "run debootstrap" nice -n 15 unshare --mount debootstrap --variant=minbase --include="$1" \
    bookworm "$folder/root" "$(debian_mirror)" >/dev/null ||
    fail "debootstrap failed. Its log is $folder/root/debootstrap/debootstrap.log"
}

need_vm_tools() {
  local packages=bubblewrap,busybox,ca-certificates,curl,git,iproute2,procps,socat
  packages+=,crun,netavark,openssh-server,podman,uidmap
  # Debian 12's own QEMU, 7.2, emulates several times more slowly than that of its backports.
  have qemu-system-x86_64 || install_backports qemu-system-{x86,common,data} qemu-utils seabios
  once "$tools/outer-machine/.installed" "$packages" install_outer_machine "$packages"
}
