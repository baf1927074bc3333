#!/usr/bin/env bash
# Runs every fuzz target under a memory cap, and prints how each ended.
#   scripts/fuzz.sh [TIME [AT_ONCE]]     default: 5m each, one for each CPU at once
# A failing input is saved under the package's testdata/fuzz, where go test runs it from then on.
set -euo pipefail
cd "$(dirname "$0")/.."

export FUZZ_TIME=${1:-5m}

# fuzz PACKAGE TARGET
fuzz() {
  local folder status=0
  folder=$(mktemp -d)
  # Built first, so that the cap holds for the target alone.
  go test -c -fuzz "^$2\$" -o "$folder/target" "$1" &&
    (cd "$1" && ulimit -d $((2 << 20)) && "$folder/target" -test.run '^$' -test.fuzz "^$2\$" -test.parallel 1 \
      -test.fuzztime "$FUZZ_TIME" -test.fuzzminimizetime 1s -test.fuzzcachedir "$folder/cache") >"$folder/log" 2>&1 || status=1
  echo "$1 $2: $(grep -o 'execs: [0-9]*' "$folder/log" | tail -n 1)"
  ((status == 0)) || tail -n 40 "$folder/log"
  rm -rf "$folder"
  return $status
}
export -f fuzz

grep -rEo --include='*_test.go' '^func Fuzz\w+' . | sed -E 's|/[^/]*:func | |' |
  xargs -L 1 -P "${2:-$(getconf _NPROCESSORS_ONLN)}" bash -c 'fuzz "$@"' fuzz
