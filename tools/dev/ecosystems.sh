# shellcheck shell=bash disable=SC2154
# The build tools and test runners that tests/ecosystems runs its projects through.

install_python_runners() {
  say "installing the packages of tools/runners/requirements.txt into $tools/python-runners"
  need_uv
  "$uv" venv --quiet --clear --python "$(find_python)" "$tools/python-runners"
  "$uv" pip install --quiet --python "$tools/python-runners" --compile-bytecode --link-mode copy \
    -r tools/runners/requirements.txt
}

need_ecosystems() {
  # Debian's Java libraries are also a Maven repository, so no project of the tests needs the network.
  local jars=/usr/share/maven-repo plugins=/usr/share/maven-repo/org/apache/maven/plugins
  need_system make:make cmake:cmake ninja:ninja-build meson:meson javac:default-jdk-headless mvn:maven gradle:gradle \
    "$jars/junit/junit:junit4" "$plugins/maven-surefire-plugin:libsurefire-java" \
    "$plugins/maven-compiler-plugin:libmaven-compiler-plugin-java" \
    "$plugins/maven-resources-plugin:libmaven-resources-plugin-java"
  need_conda go go-nocgo=1.24
  once "$tools/runners/.installed" "$(cat tools/runners/package.json)" install_node_packages tools/runners runners
  once "$tools/python-runners/.installed" "$(cat tools/runners/requirements.txt)" install_python_runners
}
