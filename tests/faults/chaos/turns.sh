# turns.sh MICROSECONDS: takes turns, and prints numbers near that one, no two of them the same.
read -r uuid </proc/sys/kernel/random/uuid
launch=$((0x${uuid%%?-*} % 1000000 + 1000000))
iteration=1000
measure() {
  for _ in $(seq "$1"); do
    iteration=$((iteration + 1))
    value="$level.$launch$iteration"
    echo "PyTorchObserver {\"type\": \"NET\", \"metric\": \"latency\", \"unit\": \"us\", \"value\": $value}"
  done
}
level=$1
if [ -z "$AILAB_TURNS" ]; then
  measure 10
  exit
fi
echo ready >&3
while read -r count; do
  measure "$count"
  echo ready >&3
done
