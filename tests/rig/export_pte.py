"""Writes an ExecuTorch program for the tests: relu(x) * 2 + counts, with a batch of up to 4.

It needs ExecuTorch.
"""

import sys
from pathlib import Path

import torch
from executorch.exir import to_edge


class Model(torch.nn.Module):
    def forward(self, x, counts):
        return torch.relu(x) * 2 + counts


inputs = torch.ones(4, 3), torch.ones(3, dtype=torch.int64)
program = torch.export.export(
    Model(), inputs, dynamic_shapes=({0: torch.export.Dim("batch", max=4)}, None)
)
Path(sys.argv[1]).write_bytes(to_edge(program).to_executorch().buffer)
