#!/bin/sh
# Installs SeaweedFS, the S3 server that the tests store files in, into .rig/seaweedfs.
# Needs micromamba.
set -eu
root=$(realpath -m "$(dirname "$(realpath "$0")")/../../.rig/seaweedfs")
[ -x "$root/bin/weed" ] && exit
micromamba create --quiet --yes --prefix "$root" --channel conda-forge 'seaweedfs=4.*'
