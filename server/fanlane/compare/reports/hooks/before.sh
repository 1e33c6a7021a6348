# shellcheck shell=sh
# Runs in the check's shell before its command, once the hooks are in $fanlane_hooks.
# Hooks leave their files in $FANLANE_REPORTS/found, below the path of the folder in which their runner started.

cd -P . || exit
fanlane_start=$PWD
: >"${fanlane_hooks:?}/started"

export PYTHONPATH="$fanlane_hooks/python${PYTHONPATH:+:$PYTHONPATH}"
export NODE_OPTIONS="--require \"$fanlane_hooks/node.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}"
# pytest expands the variables in the report's path. xunit1 gives each test's file. The last two options keep one
# failure from hiding the other tests.
export PYTEST_ADDOPTS="${PYTEST_ADDOPTS-} '--junitxml=$FANLANE_REPORTS/found/\$PWD/pytest.\$FANLANE_PROCESS' \
-o junit_family=xunit1 --continue-on-collection-errors --maxfail=0 ${fanlane_pytest-}"
export CTEST_OUTPUT_ON_FAILURE=1
[ -z "${fanlane_maven-}" ] || export MAVEN_OPTS="${MAVEN_OPTS-} $fanlane_maven"

# tox keeps variables from its commands, unless its settings name them.
for fanlane_table in testenv env_run_base tool.tox.env_run_base; do
  for fanlane_name in PYTEST_ADDOPTS PYTHONPATH PWD CI; do
    export TOX_OVERRIDE="${TOX_OVERRIDE:+$TOX_OVERRIDE;}$fanlane_table.pass_env+=$fanlane_name"
  done
done

mkdir -p "$fanlane_hooks/bin"
for fanlane_name in go cargo ctest; do
  if command -v "$fanlane_name" >/dev/null; then
    cp "$fanlane_hooks/program.sh" "$fanlane_hooks/bin/$fanlane_name"
    chmod +x "$fanlane_hooks/bin/$fanlane_name"
  fi
done
PATH=$fanlane_hooks/bin:$PATH

# Runners print paths from their own folder.
cd() {
  command cd "$@" || return
  case $PWD/ in "$fanlane_start"/*) printf 'fanlane: in the folder .%s\n' "${PWD#"$fanlane_start"}" >&2 ;; esac
}

# Only so many files come back from a sandbox, and without their names. written.py reads these bundles.
fanlane_bundle() {
  fanlane_count=$(((${fanlane_count:-0} + 1) % 50))
  {
    printf '\0%s\0%s\0%s\0' "$1" "$fanlane_start" "$2"
    cat "$3"
  } >>"$FANLANE_REPORTS/bundle-$fanlane_count.xml"
}

fanlane_gather() {
  {
    find "$FANLANE_REPORTS/found" -type f
    # Maven and Gradle write into their build folders, which may hold the files of earlier runs too.
    if [ -n "${fanlane_jvm-}" ] || [ -e pom.xml ] || [ -e gradlew ] || [ -e build.gradle ] || [ -e build.gradle.kts ]; then
      find "$fanlane_start" \( -name .git -o -name node_modules -o -path "$fanlane_start/src" \) -prune \
        -o -type f -name 'TEST-*.xml' -newer "$fanlane_hooks/started" -print
    fi
  } | while IFS= read -r fanlane_file; do
    fanlane_name=${fanlane_file##*/} fanlane_place=${fanlane_file%/*}
    case $fanlane_file in
      "$FANLANE_REPORTS"/found/*)
        fanlane_bundle "${fanlane_name%%.*}" "${fanlane_place#"$FANLANE_REPORTS/found"}" "$fanlane_file"
        ;;
      */target/surefire-reports/* | */target/failsafe-reports/*)
        fanlane_bundle maven "${fanlane_place%/target/*}" "$fanlane_file"
        ;;
      */build/test-results/*) fanlane_bundle gradle "${fanlane_place%/build/test-results*}" "$fanlane_file" ;;
    esac
  done
}
trap 'fanlane_gather 2>/dev/null' EXIT
