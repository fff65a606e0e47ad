#!/usr/bin/env bash
# For the checks to source. They run inside the root, each in an empty folder.
set -euo pipefail
tests=/gpupipe/tests/rocm

fail() {
    echo "FAILED: $1"
    exit 1
}

# exits STATUS COMMAND...: the command must end so. Its output is in last.log.
exits() {
    local status=0
    "${@:2}" >last.log 2>&1 || status=$?
    ((status == $1)) || { tail -n 30 last.log; fail "${*:2} exited $status instead of $1"; }
}

# install_miopen FOLDER SLOWDOWN: an installation whose driver runs on a device that is so many times slower.
install_miopen() {
    mkdir -p "$1"/{bin,lib,share/miopen/{db,perf_models}}
    printf '#!/bin/sh\nNULL_HIP_SLOWDOWN=%s exec %s "$@"\n' "$2" "$(command -v MIOpenDriver)" >"$1/bin/MIOpenDriver"
    chmod +x "$1/bin/MIOpenDriver"
}

# judge PROGRAM: checks the verdicts on its runs here, and records those runs if that was asked for.
judge() {
    if [[ $RECORD ]]; then
        for mode in timed verified; do "$tests/abridge.py" <"$1-$mode.jsonl" >"/gpupipe/tests/fixtures/rocm/$1-$mode.jsonl"; done
    fi
    "$tests/judge" "$1" . || fail "the verdicts on $1's runs"
}
