#!/usr/bin/env bash
# Runs the five cases and their repairs. Usage: demo.sh [FOLDER OF HEADROOM'S PROGRAMS]
set -euo pipefail

if (($# > 0)); then PATH=$(readlink -f "$1"):$PATH; fi
cases=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
summary=()
failed=0

# step EXIT_CODE COMMAND...: shows the command, runs it, and notes any other exit code.
step() {
  local expected=$1 code=0
  shift
  printf '\n$ %s\n' "$*"
  "$@" 2>&1 || code=$?
  if ((code != expected)); then
    echo "demo: the exit code is $code, and should be $expected"
    result="WENT WRONG"
    failed=1
  fi
}

# show CASE SOURCE COMPILER OPTIONS ARGUMENTS [FITTED VALUE]
show() {
  local name=$1 source=$2 compiler=$3 options arguments
  read -ra options <<<"$4"
  read -ra arguments <<<"$5"
  local result="reproduced, and the repair passes"
  printf '\n\n==== %s ====\n' "$(sed -n '1s/^# //p' "$cases/$name/README.md")"
  cp "$cases/$name/$source" "$cases/$name/repaired.${source#*.}" .
  step 0 "$compiler" -O2 -o "${source%.*}" "$source" -lm
  step 3 headroom run "${options[@]}" -- "./${source%.*}" "${arguments[@]}"
  step 0 "$compiler" -O2 -o repaired "repaired.${source#*.}" -lm
  step 0 headroom run "${options[@]}" -- ./repaired "${arguments[@]}"
  summary+=("$(printf '%-22s %s%s' "$name" "$result" "${6:+ (a fitted value: $6)}")")
}

show window-context-ids windows.cpp headroom-c++ "-n 2 --profile mpich-3.0.4" "2046"
show shared-window-sigbus tables.f90 headroom-fort "-n 4 --profile intel-5.0" "1000000 40" "the shared memory"
show scatter-leak scatter.f90 headroom-fort "-n 3 --profile mpich2-1.0.5" "" "what a socket takes"
show leaked-isends halo.c headroom-cc "-n 8 --profile cray-xe-2013" "10000" "the request pool"
show hpl-oom problems.c headroom-cc "-n 16 --profile mvapich2-1.0.1-udapl --node-memory 64GiB" "65 70 75"

printf '\n\n'
printf '%s\n' "${summary[@]}"
echo "Each has a page in $cases."
exit "$failed"
