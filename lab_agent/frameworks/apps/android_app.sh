# Installs a benchmark app, starts its activity and waits for its results.
# It needs only mksh and toybox.
# Usage: android_app.sh PACKAGE ACTIVITY RESULT_FILE extras|json APK ARGUMENT...
# With an empty RESULT_FILE, the app writes its results to logcat and then BENCHMARK_DONE.
package=$1 activity=$2 result=$3 passing=$4 apk=$5
shift 5
here=${0%/*}

refuse() {
  echo "ailab error: $*" >&2
  exit 1
}

quoted() {
  printf '"%s"' "$(printf %s "$1" | sed 's/[\\"]/\\&/g')"
}

# "--key value", "--key=value" and a bare "--key", as one JSON object of strings.
as_json() {
  separator=
  printf '{'
  while [ $# -gt 0 ]; do
    case $1 in
      --*=*) key=${1%%=*} value=${1#*=} ;;
      --*)
        key=$1 value=true
        # The next word is its value, unless that is another key or there is none.
        case ${2---} in --*) ;; *) value=$2; shift ;; esac
        ;;
      *) refuse "An app takes only arguments of the form --key value, not \"$1\"." ;;
    esac
    printf '%s%s: %s' "$separator" "$(quoted "${key#--}")" "$(quoted "$value")"
    separator=', '
    shift
  done
  echo '}'
}

finished() {
  if [ -z "$result" ]; then
    grep -q BENCHMARK_DONE "$here/results"
    return
  fi
  # The app may still be writing, so the file must be the same twice.
  earlier=$now
  now=$(run-as "$package" cat "$result" 2>/dev/null) || return
  [ -n "$now" ] && [ "$now" = "$earlier" ] || return
  printf '%s\n' "$now" >"$here/results"
}

installed=$(pm path "$package" 2>/dev/null)
if ! cmp -s "$apk" "${installed#package:}" 2>/dev/null; then
  # Android refuses to replace an app by an older one, or by one with another signature.
  [ -z "$installed" ] || pm uninstall "$package" >/dev/null
  # Old versions of pm and am end with 0 whatever happened.
  said=$(pm install -t "$apk" 2>&1)
  case $said in *Success*) ;; *) refuse "${apk##*/} cannot be installed:" $said ;; esac
  [ -n "$(pm path "$package" 2>/dev/null)" ] ||
    refuse "${apk##*/} is not the package $package. Correct model.app.package."
fi

# The app runs as another user.
chmod -R a+rX .
if [ "$passing" = json ]; then
  as_json "$@" >/data/local/tmp/benchmark.json
  chmod a+r /data/local/tmp/benchmark.json
  set --
fi
began=${EPOCHREALTIME:-$(date +%s.%N)}
if [ -n "$result" ]; then
  said=$(run-as "$package" rm -f "$result" 2>&1) ||
    refuse "$package must be debuggable for its results to be read:" $said
else
  : >"$here/results"
  logcat -v threadtime -v uid -T "$began" >>"$here/results" &
  trap "kill $!" EXIT
fi

# The lab stops the app that this file names, even if the agent dies and another takes over.
echo "$package" >"$here/../.app"
said=$(am start -S -W -n "$package/$activity" "$@" 2>&1)
# Only a start that succeeded has a status: "ok", or "timeout" for an app that is too busy to draw.
case $said in *"Status: "*) ;; *) refuse "$package/$activity cannot be started:" $said ;; esac
now=
# An app may end by itself, and what it wrote last can take a moment to arrive.
grace=2
until finished; do
  pidof "$package" >/dev/null || grace=$((grace - 1))
  if [ $grace -lt 0 ]; then
    logcat -v threadtime -v uid -T "$began" -d -b crash 2>/dev/null | tail -n 30
    refuse "$package ended before it wrote ${result:-BENCHMARK_DONE to logcat}." \
      "The job's log has Android's crash log."
  fi
  sleep 0.5
done
