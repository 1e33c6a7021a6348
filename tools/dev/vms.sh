# shellcheck shell=bash disable=SC2154
# What the tests of the VM providers need: QEMU, and the parts of a Debian machine to emulate.

debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | head -n 1
}

# Debian 12's own QEMU, 7.2, emulates several times more slowly than that of its backports.
install_qemu() {
  local lists=$tools/qemu-lists
  mkdir -p "$lists/partial"
  printf 'deb %s %s main\n' "$(debian_mirror)" bookworm "$(debian_mirror)" bookworm-backports >"$lists.list"
  say "installing QEMU from bookworm-backports"
  as_root "install QEMU" sh -c 'apt-get "$@" update -qq && DEBIAN_FRONTEND=noninteractive apt-get "$@" install -qq -y \
    --no-install-recommends -t bookworm-backports qemu-system-x86 qemu-utils >/dev/null' sh \
    -o "Dir::Etc::SourceList=$lists.list" -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$lists" \
    -o DPkg::Lock::Timeout=600
}

# Microsandbox needs KVM. This machine's emulated processor has it, whatever the real one has.
install_outer_machine() {
  local folder=$tools/outer-machine
  say "installing a Debian machine to emulate into $folder"
  as_root "run debootstrap" rm -rf "$folder"
  mkdir -p "$folder/kernel"
  (cd "$folder" &&
    apt-get download -qq "$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ { print $2; exit }')" &&
    dpkg -x ./*.deb kernel && rm ./*.deb)
  as_root "run debootstrap" nice -n 15 unshare --mount debootstrap --variant=minbase --include="$1" \
    bookworm "$folder/root" "$(debian_mirror)" >/dev/null
}

need_vm_tools() {
  local packages=bubblewrap,busybox,ca-certificates,curl,git,iproute2,procps,socat
  have qemu-system-x86_64 || install_qemu
  once "$tools/outer-machine/.installed" "$packages" install_outer_machine "$packages"
}
