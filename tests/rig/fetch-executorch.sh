#!/bin/sh
# Installs ExecuTorch into .rig/executorch, and exports the tests' model with it.
# With PyTorch it takes 1.5 GB, so it stays out of the project's environment.
set -eu
here=$(dirname "$(realpath "$0")")
root=$(realpath -m "$here/../../.rig/executorch")
[ -e "$root/model.pte" ] && exit
python3 -m venv "$root"
# In one command, so that pip takes the PyTorch that this ExecuTorch was built against.
"$root/bin/pip" install --quiet torch==2.13.0 executorch==1.5.1
"$root/bin/python" -I "$here/export_pte.py" "$root/model.pte"
