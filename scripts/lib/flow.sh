#!/usr/bin/env bash
# What all flows share. A flow sets `here` to its own real folder, and then sources this file.
#
# From then on a command that fails unexpectedly ends the flow with exit 2. So exit 1 is only ever a verdict
# that the flow gives on purpose.
set -Eeuo pipefail
flow=$(basename "$(readlink -f "$0")")
flow_library=${BASH_SOURCE[0]%/*}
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

# finish STATUS...: exits with the worst of these statuses, where any above 1 is 2.
finish() {
    local status worst=0
    for status; do worst=$((status > worst ? status : worst)); done
    exit $((worst > 1 ? 2 : worst))
}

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

# choose_devices: on a machine without GPUs, makes the pools run one job at a time unless the user has named devices.
# Jobs that share the processor's caches and clock spoil each other's times.
choose_devices() {
    local status
    if [[ ${given[--devices]:-}${given[--slurm]:-}${GPU_POOL_DEVICES:-}${GPU_POOL_LEASES:-} ]]; then return; fi
    status=$(gpu-pool --status 2>/dev/null) || return 0
    if [[ $status == '{"device":"cpu:'* && ${given[--gpus]:-1} =~ ^[1-9][0-9]{0,3}$ ]]; then
        export GPU_POOL_DEVICES=cpu:0-$((BASH_REMATCH - 1))
        note "no GPU found; timing one job at a time on the CPU (GPU_POOL_DEVICES=cpu uses every core)"
    fi
}

# make_scratch: sets `scratch` to a new folder, which is removed when the flow ends.
make_scratch() {
    scratch=$(mktemp -d) || trouble "cannot make a temporary folder"
    scratch=$(readlink -f -- "$scratch")
    trap 'rm -rf -- "$scratch" || true' EXIT
}

# hold_lock FILE [OPTION...]: keeps other runs out until this flow and all that it started have ended.
hold_lock() {
    local descriptor
    mkdir -p -- "$(dirname -- "$1")" && exec {descriptor}>>"$1" && gpu-pool --run-lock="$1" "${@:2}" <&"$descriptor"
}

# begin_run LOCK OPTION...: goes on with the last run if --resume was given, and otherwise starts afresh.
# The options are gpu-pool's, and docs/internals/stored-formats.md describes them.
begin_run() {
    local how=afresh
    if [[ ${given[--resume]:-} ]]; then how=resume; fi
    hold_lock "$1" --run-begin="$how" "${@:2}" || trouble "the run could not ${how/afresh/start}"
}

# shellcheck source=scripts/lib/options.sh
source "$flow_library/options.sh"
