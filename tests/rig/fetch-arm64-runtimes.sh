#!/bin/sh
# Unpacks the pinned aarch64 wheels of ONNX Runtime and LiteRT into .rig/arm64, for the native
# runner's tests under QEMU.
set -eu
top=$(realpath "$(dirname "$0")/../..")
[ -d "$top/.rig/arm64" ] && exit
"$top/.venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps --no-compile \
  --only-binary :all: --platform manylinux_2_27_aarch64 --platform manylinux_2_28_aarch64 \
  --target "$top/.rig/arm64" -c "$top/requirements-dev.txt" onnxruntime ai-edge-litert
