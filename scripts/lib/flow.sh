#!/usr/bin/env bash
# What all flows share. A flow sets `here` to its own real folder, and then sources this file.
#
# From then on a command that fails unexpectedly ends the flow with exit 2. So exit 1 is only ever a verdict
# that the flow gives on purpose.
set -Eeuo pipefail
flow=$(basename "$(readlink -f "$0")")
PATH=${here:?}:$PATH:$here/../target/release:$here/../target/debug
trap 'if ((BASH_SUBSHELL == 0)); then trouble "the job could not be done"; fi; exit 2' ERR
trap 'exit 2' PIPE

# note TEXT: prints a message on stderr. It writes from a subshell, so that a closed pipe cannot kill the flow.
note() { (printf '%s: %s\n' "$flow" "$1" >&2) || true; }

# say LINE...: prints on stdout. A reader that has left changes nothing, but a full disk is trouble.
say() {
    if ! (printf '%s\n' "$@" 2>/dev/null) && [[ ! -p /dev/stdout && ! -S /dev/stdout ]]; then
        note "cannot write standard output"
        exit 2
    fi
}

# trouble TEXT: ends a flow that cannot do its job.
trouble() { note "$1"; exit 2; }

# misuse TEXT: ends a flow whose command line is wrong.
misuse() { note "$1 (see --help)"; exit 2; }

# need PROGRAM...: a missing tool must not pass for a failed case.
need() {
    local program
    for program; do
        [[ -x $(type -P -- "$program") ]] || trouble "cannot find $program"
    done
}

# need_room FOLDER: called after a failure, which must not count as a result if the disk caused it.
need_room() {
    local probe=$1/.room-$$ status=0
    head -c 1M /dev/zero >"$probe" || status=$?
    rm -f -- "$probe"
    ((status == 0)) || trouble "cannot write in $1"
}

# hold_lock FILE: keeps other runs out until this flow and all that it started have ended.
hold_lock() {
    local descriptor
    mkdir -p -- "$(dirname -- "$1")" && exec {descriptor}>>"$1" && run-folder lock -- "$1" <&"$descriptor"
}

# shellcheck source=scripts/lib/options.sh
source "${BASH_SOURCE[0]%/*}/options.sh"
