#!/usr/bin/env bash
# run.sh BUILD TARGET SECONDS [OTF2 ARCHIVE...]: seeds a corpus in BUILD/fuzz/TARGET, and fuzzes there.
set -euo pipefail
(($# >= 3)) || { echo "usage: $0 BUILD native|logs|text|otf2|texts SECONDS [OTF2 ARCHIVE...]" >&2 && exit 2; }
root=$(realpath "$(dirname "$0")/../..")
build=$(realpath "$1") target=$2 seconds=$3
mapfile -t archives < <(for archive in "${@:4}"; do realpath "$archive"; done)
PATH=$build/bin:$PATH
mkdir -p "$build/fuzz/$target/corpus"
cd "$build/fuzz/$target"
programs=("$root"/tests/calls/programs/{point_to_point,communicators,datatypes,collectives,windows,files}.c)

seed_native() {
  cp "$root"/tests/release/version-1/*.hrt corpus
  for program in "${programs[@]}"; do
    headroom-cc -o program "$program"
    headroom run -n 5 --profile unlimited --record "corpus/${program##*/}" --overwrite -- ./program
  done
}

seed_logs() {
  mpicc.mpich -pthread -o program "$root/tests/traces/programs/job.c"
  for what in duplicate ring traps threads sweep; do
    rm -rf logs
    headroom-record -o logs -- mpirun.mpich -n 1 ./program $what 12
    head -c $((32 + $(od -An -tu8 -j24 -N8 logs/*))) logs/* >"corpus/$what"
  done
}

seed_text() {
  local action
  for action in 'location a.c 7' 'compute 1e6' 'sleep 1' barrier 'bcast 9 1 0' 'reduce 9 5 0 1' 'allreduce 9 5 1' \
    'scan 9 5 1' 'gather 2 2 0 1 1' 'scatter 2 2 0 1 1' 'alltoall 2 2' 'gatherv 2 2 2 0 1 1' 'scatterv 2 2 2 0 1 1' \
    'allgatherv 2 2 2 1 1' 'alltoallv 4 2 2 4 2 2' 'reducescatter 2 2 5 1' 'sendRecv 1 0 1 1 1 1' 'test 0 1 3' waitall; do
    printf '%s\n' {0,1}' init' '0 isend 1 3 1e5' '1 irecv -333 3 1e5' {0,1}" $action" '0 wait 0 1 3' '1 send 0 1 8' \
      '0 recv 1 -444 8' {0,1}' finalize' >"corpus/${action%% *}"
  done
}

seed_otf2() {
  for archive in "${archives[@]}"; do
    for file in "$archive"/traces.{otf2,def} "$archive"/traces/[0-3].*; do cat "$file" && printf @FILE@; done >"corpus/${archive##*/}"
  done
}

seed_texts() {
  local file text
  for file in "$root"/platforms/profiles/*.toml; do { printf p && cat "$file"; } >"corpus/${file##*/}"; done
  for file in "$root"/platforms/clusters/*.xml; do { printf x && cat "$file"; } >"corpus/${file##*/}"; done
  for text in scontext-ids.slots=32 seager-buffers.store=1.5MiB eMPI_TYPE_MAX=16384 eMPICH_UNEX_BUFFER_SIZE=64M 'u1.5 GiB' \
    $'ha:2\nb slots=3 # big\nc' $'kversion 1\nunfreed\nleak resource=datatypes object=libhdf5*\nHR0101 file="halo.c:88"' \
    'lToo many communicators (0/2048 free on this process; ignore_id=0)' \
    $'l[node:12] *** An error occurred in MPI_Comm_dup\n\e[1m*** MPI_ERR_INTERN: internal error'; do
    printf %s "$text" >"corpus/${text:0:1}${#text}"
  done
}

"seed_$target"
fuzzer=fuzz-traces
[[ $target != texts ]] || fuzzer=fuzz-texts
export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=16
READER=$target exec $fuzzer -max_total_time="$seconds" -timeout=25 corpus
