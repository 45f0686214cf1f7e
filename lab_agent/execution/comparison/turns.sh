# Lets the two programs of a pair take turns. It runs on the device, so that no network lies between
# two turns, and needs only mksh and toybox, or dash.
#
# Usage: sh turns.sh MARK STEP...
#
# The programs are .turns/0.sh and .turns/1.sh. The STEP 1:start starts program 1, 1:6 gives it a
# turn of six iterations, and both:start starts the two at once. A program writes a line to
# descriptor 3 whenever it waits, reads the length of its next turn, and ends when its input does.
#
# At the end it prints sections, each after a line that holds MARK: the steps that were taken, the
# device's processes, and for each program its process number, exit status and output.
mark=$1
shift
notes=.turns

# A program starts at its first line of input, so it can load its model while the other is idle.
program() {
  read -r _ || return
  sh -c 'echo $$ >"$0.pid"; . "./$0.sh"' "$notes/$1" >"$notes/$1.out" 2>"$notes/$1.err" 3>&3 4>&-
  echo $? >"$notes/$1.status"
  echo ended >&3
}

# Gives a program a line, and waits for its answer. Fails if either program has ended instead.
give() {
  echo "$1" >&5
  case $1 in
  0) echo "$2" >&4 ;;
  1) echo "$2" ;;
  both) echo "$2" >&4 && echo "$2" && answered || return ;;
  esac
  answered
}

answered() {
  read -r answer <&3 && [ "$answer" != ended ]
}

conduct() {
  for step in "$@"; do
    give "${step%:*}" "${step#*:}" || return
  done
  echo done >&5
  # Both programs are still alive, and the kernel knows the most that each has held.
  grep -sE '^(PPid|VmHWM):' /dev/null /proc/[0-9]*/status >"$notes/processes"
}

pair() {
  { conduct "$@" 5>"$notes/taken" | program 1; } 4>&1 | program 0
}

section() {
  echo
  echo "$mark"
  for name in "$@"; do
    [ ! -f "$notes/$name" ] || { cat "$notes/$name"; echo; }
  done
}

# Android lets its shell make no named pipe, so the answers come through a plain pipe that is
# opened again.
answers=/proc/self/fd/0
if [ ! -d /proc/self/fd ]; then
  answers=$notes/answers
  mkfifo "$answers" || exit
fi
true | pair "$@" 3<>"$answers"

section taken
section processes
for number in 0 1; do
  section $number.pid
  section $number.status
  section $number.out $number.err
done
section
