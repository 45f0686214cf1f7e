# Shell functions that run a command on a device and end all its processes. They need only mksh and
# toybox, or dash and GNU's tools. The caller sets $root, the lab's folder, and $mark.
#
# A launch's processes are known by a limit that Linux ignores: that on resident memory or, where
# the shell cannot set it, that on file locks. Unlike a process group or a variable, it survives
# setsid, a double fork and `env -i`. The launch has the limit $mark, and what watches it has one
# more. $launch and $watchers match them as /proc shows them.

take_mark='ulimit -S -m $mark 2>/dev/null || ulimit -S -x $mark'

become_watcher() {
  mark=$((mark + 1))
  eval "$take_mark"
}

# Sets $pids to the processes with one of these limits.
find_marked() {
  pids=
  for path in $(grep -lsE "^Max (resident set|file locks) +($1) " /proc/[0-9]*/limits); do
    path=${path#/proc/}
    pids="$pids ${path%/limits}"
  done
}

# A process may fork while it is being found, and a zombie stays listed. So this repeats until
# nothing is new.
kill_marked() {
  killed=
  while find_marked "$1"; [ -n "$pids" ] && [ "$pids" != "$killed" ]; do
    kill -9 $pids 2>/dev/null
    killed=$pids
  done
}

sweep() {
  kill_marked "$launch|$watchers"
}

# The input ends on a cancel or a time-out, and when the agent dies.
# The command may not have started yet.
stop_when_input_ends() {
  trap '' HUP
  read -r _
  while kill -0 $$; do
    kill_marked "$launch"
    sleep 0.1
  done
  sweep
}

# Notes the most that the processes held together, or one of them at any time, in KiB. It looks
# often at first, for a short program, and then seldom, so as not to disturb a long one. Listing
# processes is the costly part.
watch_memory() {
  become_watcher
  peak=0 round=0
  while :; do
    round=$((round + 1))
    if [ $round -le 4 ]; then sleep 0.05; elif [ $round -le 8 ]; then sleep 0.2; else sleep 1; fi
    if [ $round -le 10 ] || [ $((round % 5)) = 0 ]; then find_marked "$launch"; fi
    files= held=0 most=$peak
    for pid in $pids; do files="$files /proc/$pid/status"; done
    set -- $(grep -hsE '^Vm(HWM|RSS):' /dev/null $files)
    while [ $# -ge 3 ]; do
      if [ "$1" = VmRSS: ]; then held=$((held + $2)); fi
      if [ "$2" -gt $most ]; then most=$2; fi
      shift 3
    done
    if [ $held -gt $most ]; then most=$held; fi
    if [ $most -gt $peak ]; then
      peak=$most
      echo "Sampled (KiB): $peak" >>"$root/run/usage"
    fi
  done
}

# supervise COMMAND...: The caller's `timed` is `time -v`, or the like, for the kernel's peak of the
# largest process. Its report goes to a file, and the command's stderr past it. Its exit status
# hides signals, so a shell notes the true one. The command has a session of its own, so that
# `kill 0` in it spares this shell.
supervise() {
  trap : HUP PIPE
  exec 4<&0
  stop_when_input_ends <&4 >/dev/null 2>&1 &
  guard=$!
  watch_memory >/dev/null 2>&1 &
  sampler=$!
  timed sh -c '
    mark=$1 to=$2; shift 2
    ('"$take_mark"' && exec setsid "$@") 2>&3 3>&-
    echo "Status: $?" >>"$to"' sh "$mark" "$root/run/usage" "$@" \
    </dev/null 3>&2 2>>"$root/run/usage" 4<&-
  exec 2>/dev/null
  kill -9 $guard $sampler
  wait $guard $sampler
  sweep
}
