#!/usr/bin/env bash
# For the benchmarks to source: a scratch folder, the filters on the PATH, and timing beside a peer.
# A benchmark exits 1 if it misses a target, and 2 if it breaks.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C
root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=${CARGO_TARGET_DIR:-$root/target}/release:$root/scripts:$PATH
scratch=$(mktemp -d)
missed=0
finish() {
    local status=$?
    rm -rf "$scratch"
    exit $((status ? 2 : missed))
}
trap finish EXIT
cd "$scratch"
export GPU_POOL_LOCK_DIR=$scratch/locks KERNEL_CACHE_DIR=$scratch/kernels

# needs PROGRAM...: ends the benchmark, with a message, unless all are installed.
needs() {
    for program; do
        command -v "$program" >/dev/null || { echo "skipped ${0##*/}: it needs $program"; exit 0; }
    done
}

# seconds RUNS [HYPERFINE_OPTION...] COMMAND: the median wall time.
seconds() {
    hyperfine --style none --export-json times.json --runs "$@" >/dev/null 2>hyperfine.log || { cat hyperfine.log >&2; return 1; }
    sed -n 's/.*"median": \([^,]*\),/\1/p' times.json
}

# in_turn RUNS COMMAND...: the median time of each, run alternately so that other load falls on all.
in_turn() {
    local command
    for ((run = 0; run < $1; run++)); do
        for command in "${@:2}"; do seconds 1 --output pipe "$command"; done | xargs
    done >turns
    for ((run = 1; run < $#; run++)); do cut -d ' ' -f "$run" turns | sort -g | sed -n "$(($1 / 2 + 1))p"; done | xargs
}

# megabytes COMMAND: the peak resident memory of its largest process.
megabytes() {
    env time -f %M -o memory.txt sh -c "$1" >/dev/null 2>&1
    echo $(($(<memory.txt) / 1024))
}

# report JOB OURS PEER THEIRS MOST [UNIT]: a row, whose target is OURS / THEIRS <= MOST.
report() {
    awk -v job="$1" -v ours="$2" -v peer="$3" -v theirs="$4" -v most="$5" -v unit="${6:-s}" 'BEGIN {
        is_met = ours > 0 && theirs > 0 && ours / theirs <= most
        printf "%-48s %9.4g %-2s %-16s %9.4g %-2s ratio %5.2f, at most %-5s %s\n", job, ours, unit, peer, theirs, unit,
            (theirs > 0 ? ours / theirs : 0), most, (is_met ? "met" : "MISSED")
        exit !is_met
    }' || missed=1
}

needs hyperfine
