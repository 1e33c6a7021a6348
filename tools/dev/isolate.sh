#!/usr/bin/env bash
# Runs as root in new network and mount namespaces: prepares them, then runs a command as an ordinary user.
# usage: isolate.sh USER CHECKOUT TOOLS COMMAND...
set -euo pipefail
user=$1 checkout=$2 tools=$3
shift 3
PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
as_user=(setpriv --reuid "$user" --regid "$(id -g "$user")" --init-groups)

ip link set lo up

# A checkout in a folder that is closed to the user, such as /root, is shown at the same path with nothing around it.
folder=$checkout closed=
while [ "$folder" != / ]; do
  "${as_user[@]}" test -x "$folder" || closed=$folder
  folder=$(dirname "$folder")
done
if [ "$closed" = "$checkout" ]; then
  echo "dev: $user cannot enter $checkout. Run: chmod -R a+rX '$checkout'" >&2
  exit 1
elif [ -n "$closed" ]; then
  exec 9<"$checkout"
  mount -t tmpfs -o mode=755 tmpfs "$closed"
  mkdir -p "$checkout"
  mount --no-canonicalize --bind /proc/self/fd/9 "$checkout"
  exec 9<&-
fi

scratch=$(mktemp -d /var/tmp/fanlane-test.XXXXXX)
clean_up() {
  # Rootless Podman leaves one process per runtime folder, to hold its user namespace.
  while IFS= read -rd '' file; do
    "${as_user[@]}" kill "$(cat "$file")" 2>/dev/null || true
  done < <(find "$scratch/run" -name pause.pid -print0)
  umount --lazy "$scratch/reflink" "$scratch/small" 2>/dev/null || true
  rm -rf --one-file-system "$scratch"
}
trap clean_up EXIT
mkdir -m 700 "$scratch"/{home,tmp,run,reflink,small}

# A file system that has reflinks, and records no reads. The image is sparse.
truncate -s 1G "$scratch/reflink.img"
mkfs.xfs -q "$scratch/reflink.img"
mount -o loop,noatime "$scratch/reflink.img" "$scratch/reflink"
# And one that a test can fill. It gets a real disk's blocks: with smaller ones, SQLite's shared memory has holes, and
# writing to those on a full disk kills the process.
truncate -s 128M "$scratch/small.img"
mkfs.ext4 -q -m 0 -b 4096 "$scratch/small.img"
mount -o loop "$scratch/small.img" "$scratch/small"
chown "$user:" "$scratch" "$scratch"/{home,tmp,run,reflink,small}

cd "$checkout"
"${as_user[@]}" env -i PATH="$PATH" LANG=C.UTF-8 TERM="${TERM:-dumb}" USER="$user" HOME="$scratch/home" \
  TMPDIR="$scratch/tmp" XDG_RUNTIME_DIR="$scratch/run" HYPOTHESIS_STORAGE_DIRECTORY="$scratch/hypothesis" \
  FANLANE_DEV_TOOLS="$tools" FANLANE_TEST_REFLINK="$scratch/reflink" FANLANE_TEST_SMALL="$scratch/small" "$@"
