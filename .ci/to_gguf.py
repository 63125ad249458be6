# /// script
# requires-python = ">=3.11"
# dependencies = ["gguf>=0.19,<0.20", "huggingface-hub>=2,<3", "ml-dtypes", "safetensors"]
# ///
"""Downloads a SmolLM2 model and writes it as 8-bit GGUF. Usage: to_gguf.py REPOSITORY OUTPUT

llama.cpp's own converter needs PyTorch and is not in its conda package.
"""

import json
import sys
import tempfile
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the weights' bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open

QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def add_architecture(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    # The merges, the special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleave_halves(weight, heads):
    """Hugging Face rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    rows = np.arange(len(weight)).reshape(heads, 2, -1)
    return weight[rows.transpose(0, 2, 1).ravel()]


def add_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(folder / "model.safetensors", "numpy") as weights:
        for source in weights.offset_keys():
            weight = weights.get_tensor(source).astype(np.float32)
            if heads := rotated.get(source.split(".")[-2]):
                weight = interleave_halves(weight, heads)
            name = names.get_name(source, try_suffixes=[".weight"])
            if weight.ndim == 1:
                writer.add_tensor(name, weight)
            else:
                writer.add_tensor(name, gguf.quantize(weight, QUANTIZATION), raw_dtype=QUANTIZATION)


def convert(repository, output):
    with tempfile.TemporaryDirectory() as download:
        wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
        folder = Path(snapshot_download(repository, local_dir=download, allow_patterns=wanted))
        config = json.loads((folder / "config.json").read_bytes())
        writer = gguf.GGUFWriter(output, "llama")
        add_architecture(writer, config)
        add_tokenizer(writer, folder)
        add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(*sys.argv[1:])
