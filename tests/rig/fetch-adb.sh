#!/bin/sh
# Unpacks Debian 12's backported adb and adbd, and Android's shell and tools (mksh and toybox), into
# .rig/adb without installing them: the adbd package would enable a system service. It takes the
# mirror from apt's own sources and keeps its package lists apart, so the system's apt set-up stays
# as it is.
# Needs `apt-get update` to have run, and gcc.
set -eu
here=$(dirname "$(realpath "$0")")
root=$(realpath -m "$here/../../.rig/adb")
[ -x "$root/novsock" ] && [ -x "$root/bin/toybox" ] && exit
mkdir -p "$root/apt/lists/partial" "$root/debs"
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Release: bookworm' | head -n 1)
printf 'deb %s %s main\n' "$mirror" bookworm "$mirror" bookworm-backports > "$root/apt/sources.list"
apt() {
  apt-get -q -o Dir::Etc::SourceList="$root/apt/sources.list" -o Dir::Etc::SourceParts=- \
    -o Dir::State::Lists="$root/apt/lists" -o Dir::Cache="$root/apt" -o APT::Sandbox::User=root "$@"
}
apt update
cd "$root/debs"
apt download -t bookworm-backports adb adbd android-liblog android-libbase \
  android-libboringssl android-libcutils android-libziparchive libprotobuf32 libusb-1.0-0 \
  mksh toybox
for deb in *.deb; do dpkg -x "$deb" "$root"; done
gcc -O -o "$root/novsock" "$here/novsock.c"
rm -r "$root/apt" "$root/debs"
