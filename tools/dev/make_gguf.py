# /// script
# dependencies = ["gguf", "huggingface-hub", "ml-dtypes", "safetensors"]
# ///
"""Writes a SmolLM2 model as a GGUF file. llama.cpp's own converter would need PyTorch.

usage: make_gguf.py MODEL FILE
"""

import json
import sys
import tempfile
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

model, target = sys.argv[1:]
with tempfile.TemporaryDirectory() as cache:
    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(model, f"{name}.json", cache_dir=cache)).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    tensors = load_file(hf_hub_download(model, "model.safetensors", cache_dir=cache))

writer = gguf.GGUFWriter(target, "llama")
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(config["num_attention_heads"])
writer.add_head_count_kv(config["num_key_value_heads"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

vocabulary, special = tokenizer["model"]["vocab"], {each["content"] for each in tokenizer["added_tokens"]}
tokens = sorted(vocabulary, key=vocabulary.get)
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if each in special else gguf.TokenType.NORMAL for each in tokens])
writer.add_token_merges(tokenizer["model"]["merges"])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template(chat["chat_template"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
for name, tensor in tensors.items():
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp rotates neighbouring pairs of a head's values, where the original pairs its two halves.
        tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    writer.add_tensor(names.get_name(name, (".weight",)), tensor.astype("float16" if tensor.ndim == 2 else "float32"))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
