#!/bin/sh
# Installs llama.cpp, whose llama-bench the tests run, into .rig/llama.
# Needs micromamba.
set -eu
root=$(realpath -m "$(dirname "$(realpath "$0")")/../../.rig/llama")
[ -x "$root/bin/llama-bench" ] && exit
micromamba create --quiet --yes --prefix "$root" --channel conda-forge 'llama.cpp=9222=cpu*'
