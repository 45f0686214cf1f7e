#!/bin/sh
# phone.sh DIR PORT: one real adbd with its own root, pids, /data and /sys. rack.py fills DIR.
# Needs root, ADBROOT (from fetch-adb.sh) and a private network namespace:
# adbd has no authentication.
# SIGKILL to this pid powers the phone off.
set -eu
if [ "$$" != 1 ]; then
  [ "$(ip -o link | wc -l)" = 1 ] || { echo "run inside unshare -n" >&2; exit 1; }
  exec unshare --mount --pid --fork --kill-child sh "$0" "$@"
fi
cd "$1"
mkdir -p usr etc dev proc tmp adb
for l in bin sbin lib lib64; do ln -sfn usr/$l $l; done
mount -o bind,ro /usr usr; mount -o bind,ro /etc etc; mount -o bind,ro "$ADBROOT" adb
mount -t proc proc proc; mount -t tmpfs tmpfs dev; mkdir dev/pts
for n in null zero urandom; do touch dev/$n; mount --bind /dev/$n dev/$n; done
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts; ln -s pts/ptmx dev/ptmx
L=/adb/usr/lib/x86_64-linux-gnu
exec chroot . env -i PATH=/system/bin LD_LIBRARY_PATH=$L:$L/android ADBD_PORT="$2" \
  /bin/sh -c '/adb/novsock /adb/usr/lib/android-sdk/platform-tools/adbd & wait'
