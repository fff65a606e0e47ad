#!/usr/bin/env bash
# Gates a new build against an old one on four GPUs, and goes on where it was if Slurm requeues it.
#
#   sbatch --partition gpu nightly.sbatch OLD_PREFIX NEW_PREFIX CASES
#
# gpupipe, both builds and the working folder must be on a file system that the nodes share.
#SBATCH --job-name=perf-gate
#SBATCH --ntasks=4
#SBATCH --gpus-per-task=1
#SBATCH --time=04:00:00
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append
set -euo pipefail

resume=()
((${SLURM_RESTART_COUNT:-0} == 0)) || resume=(--resume)
perf-gate --old "${1:?the old build}" --new "${2:?the new build}" --slurm "$SLURM_NTASKS" \
    --out "perf-gate-$SLURM_JOB_ID" "${resume[@]}" <"${3:?the cases}"
