"""Exports the model of plain_decoder.py for ExecuTorch's LLM runner. Its own Python runs this."""

import sys
from pathlib import Path

import torch
from executorch.exir import to_edge
from plain_decoder import LAYERS, POSITIONS, PROMPT, WIDTH, plain_tokens, weights


class Decoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        for name, values in weights().items():
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32))
        for layer in range(LAYERS):
            for kind in ("key", "value"):
                self.register_buffer(f"{kind}_cache{layer}", torch.zeros(POSITIONS, WIDTH))

    def forward(self, tokens, start):
        places = start + torch.arange(tokens.shape[1])
        is_seen = torch.arange(POSITIONS) <= places[:, None]
        hidden = self.words[tokens[0]] + self.places[places]
        for layer in range(LAYERS):
            states = {}
            for kind in ("key", "value"):
                states[kind] = self.get_buffer(f"{kind}_cache{layer}")
                states[kind][places] = hidden @ self.get_buffer(f"{kind}_weights{layer}")
            scores = hidden @ self.get_buffer(f"query_weights{layer}") @ states["key"].T / 16
            shares = torch.where(is_seen, scores, -1e9).softmax(-1)
            hidden = hidden + shares @ states["value"]
        return hidden[-1:] @ self.head


example = (torch.tensor([PROMPT]), torch.tensor([0]))
length = torch.export.Dim("length", min=1, max=POSITIONS - 1)
program = torch.export.export(Decoder(), example, dynamic_shapes=({1: length}, None))
facts = {
    "get_max_seq_len": POSITIONS,
    "enable_dynamic_shape": True,
    "use_kv_cache": True,
    # So that the tests' generation meets the end of its text.
    "get_eos_ids": [plain_tokens(PROMPT, 6)[-1]],
}
Path(sys.argv[1]).write_bytes(to_edge(program, constant_methods=facts).to_executorch().buffer)
