# launch.sh JOB TEST: prints a number that no other launch of the job prints, and notes it in the device's own ledger.
ledger=${CHAOS_LEDGER:-/data/local/tmp/ledger}
read -r uuid </proc/sys/kernel/random/uuid
value=$((0x${uuid%%?-*} + 1))
{
  echo "start $1 $2 $value" >>"$ledger"
  # A process that has just been killed may need a moment to let go.
  flock -n 5 || { sleep 1; flock -n 5; } || echo "shared $1 $2 $value" >>"$ledger"
  # It keeps the lock until the lab ends it.
  sleep 900 >/dev/null 2>&1 &
} 5<"$ledger"
sleep 0.1
# A full disk would be this program's failure and not the lab's, so it takes no new room. On the
# host it writes into a file that the lab has put there, and on a phone it links to another disk.
if [ "$CHAOS_LEDGER" ]; then
  chmod u+w out.txt
  echo "$value" 1<>out.txt
else
  echo "$value" >"$ledger.out"
  ln -sf "$ledger.out" out.txt
fi
echo "PyTorchObserver {\"type\": \"NET\", \"metric\": \"latency\", \"unit\": \"us\", \"value\": $value}"
echo "end $1 $2 $value" >>"$ledger"
