#!/bin/sh
# Stands on the PATH for go, cargo and ctest, so that their options are set also when make or a script starts them.
# selected.PROGRAM, if it is there, holds the tests to run.
hooks=${0%/bin/*} program=${0##*/}
selected=$hooks/selected.$program
PATH=:$PATH:
PATH=${PATH%%:"$hooks"/bin:*}:${PATH#*:"$hooks"/bin:}
PATH=${PATH#:} PATH=${PATH%:}

go_test() {
  # Go's cache of results knows nothing of the files that a test's child processes read.
  [ -f "$selected" ] || exec go test -v -count=1 "$@"
  { read -r pattern && read -r packages; } <"$selected"
  set -f
  for word; do
    shift
    # shellcheck disable=SC2086
    if [ "$word" = ./... ]; then set -- "$@" $packages; else set -- "$@" "$word"; fi
  done
  exec go test -v -count=1 -run "$pattern" "$@"
}

names_tests_itself() {
  while [ $# -gt 0 ]; do
    case $1 in
      -p | --package | --exclude | -F | --features | --profile | --manifest-path | -j | --jobs) shift ;;
      --workspace | --all | --*-features | --features=* | --release | --locked | --offline | --frozen) ;;
      --no-fail-fast | --verbose | -v) ;;
      *) return 0 ;;
    esac
    [ $# -eq 0 ] || shift
  done
  return 1
}

cargo_test() {
  case " $* " in *" --no-fail-fast "*) ;; *) set -- --no-fail-fast "$@" ;; esac
  if [ ! -f "$selected" ] || names_tests_itself "$@"; then exec cargo test "$@"; fi
  # Each target is built by itself, or one that does not compile would stop them all.
  set -f
  status=0
  while read -r target filters <&3; do
    # shellcheck disable=SC2086
    cargo test "$@" "$target" -- $filters || status=$?
  done 3<"$selected"
  exit "$status"
}

case "$program ${1-} ${2-}" in
  "go test -C"*) ;;
  "go test "*) shift && go_test "$@" ;;
  "cargo test "*) shift && cargo_test "$@" ;;
  "ctest "*) [ ! -f "$selected" ] || exec ctest -R "$(cat "$selected")" "$@" ;;
esac
exec "$program" "$@"
