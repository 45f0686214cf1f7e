"""A tiny GGUF model with random weights and no vocabulary, and the real llama-bench."""

import struct

import numpy as np

from tests.rig.needs import need
from tests.rig.paths import ROOT

WIDTH = 64
TOKENS = 256
HEADS = 4
CACHED_HEADS = 2
_ALIGNMENT = 32


def llama_bench():
    path = ROOT / ".rig/llama/bin/llama-bench"
    need(path.exists(), "llama.cpp is not installed: run tests/rig/fetch-llama.sh")
    return path


def text(value):
    return struct.pack("<Q", len(value)) + value.encode()


def entry(key, value):
    if isinstance(value, str):
        return text(key) + struct.pack("<I", 8) + text(value)
    if isinstance(value, float):
        return text(key) + struct.pack("<If", 6, value)
    return text(key) + struct.pack("<II", 4, value)


def _shapes(layers):
    """GGUF lists a tensor's innermost axis first."""
    cached = WIDTH // HEADS * CACHED_HEADS
    of_layer = {
        "attn_norm": [WIDTH],
        "attn_q": [WIDTH, WIDTH],
        "attn_k": [WIDTH, cached],
        "attn_v": [WIDTH, cached],
        "attn_output": [WIDTH, WIDTH],
        "ffn_norm": [WIDTH],
        "ffn_gate": [WIDTH, WIDTH],
        "ffn_up": [WIDTH, WIDTH],
        "ffn_down": [WIDTH, WIDTH],
    }
    shapes = {"token_embd": [WIDTH, TOKENS], "output_norm": [WIDTH]}
    for layer in range(layers):
        for name, shape in of_layer.items():
            shapes[f"blk.{layer}.{name}"] = shape
    return shapes


def write_llama(path, layers=2, context=4096):
    metadata = {
        "general.architecture": "llama",
        "llama.block_count": layers,
        "llama.context_length": context,
        "llama.embedding_length": WIDTH,
        "llama.feed_forward_length": WIDTH,
        "llama.attention.head_count": HEADS,
        "llama.attention.head_count_kv": CACHED_HEADS,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
        "llama.vocab_size": TOKENS,
        "tokenizer.ggml.model": "none",
    }
    shapes = _shapes(layers)
    header = struct.pack("<4sIQQ", b"GGUF", 3, len(shapes), len(metadata))
    for key, value in metadata.items():
        header += entry(key, value)
    random = np.random.default_rng(0)
    weights = b""
    for name, shape in shapes.items():
        # The axes, the type float32, and the offset. Each size is a multiple of the alignment.
        layout = struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(weights))
        header += text(f"{name}.weight") + layout
        weights += random.normal(0, 0.1, shape).astype("<f4").tobytes()
    path.write_bytes(header + bytes(-len(header) % _ALIGNMENT) + weights)
    return path
