#!/usr/bin/env bash
# What the scripts that need another process on the GPU share. They run in a scratch folder, with `root` set.
set -euo pipefail
root=$(readlink -f "$(dirname "$0")/../../..")
scratch=$(mktemp -d)
neighbour=
trap 'stop_neighbour; rm -rf "$scratch"' EXIT
cd "$scratch"
export GPU_POOL_DEVICES=cuda:0

build_neighbour() { nvcc -arch=native "$root/scripts/dev/gpu/neighbour.cu" -o neighbour; }

# start_neighbour COMMAND...: returns once the command has printed something.
start_neighbour() {
    : >ready
    setsid "$@" >>ready &
    neighbour=$!
    until [[ -s ready ]]; do
        kill -0 "$neighbour"
        sleep 0.05
    done
}

stop_neighbour() {
    if [[ $neighbour ]]; then
        kill -- "-$neighbour" 2>/dev/null || true
        wait "$neighbour" || true
        neighbour=
    fi
}

# show WHAT FIGURE TARGET
show() { printf '%3s s  %-58s %s  (target: %s)\n' "$SECONDS" "$1" "$2" "$3"; }
