"""Tensors as the program on the device reads and writes them: their values, with no header."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lab_agent.frameworks.inputs.signature import Quantization
from lab_agent.frameworks.inputs.tensors import STRINGS, Tensor, real_values


@dataclass(frozen=True)
class TensorFile:
    path: Path
    dtype: str
    shape: tuple[int, ...]
    quantization: Quantization | None = None

    def read(self) -> Tensor:
        return np.fromfile(self.path, self.dtype).reshape(self.shape)

    def real_values(self) -> Tensor:
        """So that a quantised model can be held against its original."""
        return real_values(self.read(), self.quantization)


def write_values(path: Path, tensor: Tensor) -> None:
    """A string is its UTF-8 bytes and then a zero byte."""
    if tensor.dtype.kind in STRINGS:
        path.write_bytes(b"".join(_encoded(text) + b"\0" for text in tensor.flat))
    else:
        tensor.tofile(path)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _encoded(text: object) -> bytes:
    return text if isinstance(text, bytes) else str(text).encode()
