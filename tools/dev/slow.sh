# shellcheck shell=bash disable=SC2154
# What ./dev test --slow installs besides.

# shellcheck source=tools/dev/vms.sh
. tools/dev/vms.sh

# llama.cpp reads only GGUF files, and this model's publisher offers none.
install_small_model() {
  say "downloading $1, and converting it for llama.cpp into $tools/small-model"
  mkdir -p "$tools/small-model"
  "$uv" run --quiet --no-project --python .venv/bin/python --script tools/dev/make_gguf.py "$1" "$tools/small-model/model.gguf"
}

need_llama() {
  local model=HuggingFaceTB/SmolLM2-135M-Instruct
  need_conda llama 'llama.cpp=9222=cpu*'
  once "$tools/small-model/.installed" "$model $(cat tools/dev/make_gguf.py)" install_small_model "$model"
}

need_slow_tools() {
  need_system debootstrap:debootstrap
  need_vm_tools
  need_incus
  need_llama
}
