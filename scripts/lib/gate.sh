#!/usr/bin/env bash
# What perf-gate and perf-bisect share: the options that say how to measure and judge.

pool_options=(--devices --slurm --gpus)
driver_options=(--env --append --wrap --result-file)
parser_options=(--rule)
judge_options=(--tolerance --tolerance-for --waive --metric --better --alpha)
judge_switches=(--fail-on-undecided --all)
# shellcheck disable=SC2034 # The flows read these.
{
    gate_switches=(--trace --trust-builds "${judge_switches[@]}")
    gate_options=(--samples --max-samples --timeout --range --format
        "${pool_options[@]}" "${driver_options[@]}" "${parser_options[@]}" "${judge_options[@]}")
}

# Sets the options of each filter: `pool`, `driver`, `parser` and `judge`.
split_gate_options() {
    check_value --samples '[1-9][0-9]{0,5}' "a whole number above 0"
    check_value --max-samples '[1-9][0-9]{0,5}' "a whole number above 0"
    check_value --out '.+' "a folder"
    [[ -z ${given[--range]:-} || ${given[--trace]:-} ]] || misuse "--range needs --trace"
    pool=() driver=() parser=() judge=()
    if [[ ${given[--trace]:-} ]]; then
        need kernel-trace
        driver=("--wrap=kernel-trace ${given[--range]:+--range=${given[--range]@Q} }--")
    fi
    pass_on pool "${pool_options[@]}"
    pass_on driver "${driver_options[@]}"
    pass_on parser "${parser_options[@]}" --format
    pass_on judge "${judge_options[@]}" "${judge_switches[@]}"
    # A journal is refused if drv-run's words differ, so stored runs depend on their order. For the same reason
    # the check of the builds is a variable.
    driver+=(--measure --alternate --timeout "${given[--timeout]:-3600}")
    export DRV_RUN_CHECK_CODE=1
    [[ -z ${given[--trust-builds]:-} ]] || DRV_RUN_CHECK_CODE=0
}

# try_gate_options DRV_RUN_OPTION...: a mistyped option must show now, not after the first round.
try_gate_options() {
    drv-run "${driver[@]}" "$@" </dev/null
    log-parse "${parser[@]}" <<<'{"case":"check"}' >/dev/null
    perf-diff "${judge[@]}" --check-options
    ((${#pool[@]} == 0)) || gpu-pool "${pool[@]}" </dev/null
}

# measure COUNT JOURNAL DRV_RUN_OPTION...: prints COUNT samples a side of each case on standard input.
measure() {
    gpu-pool "${pool[@]}" --retakes 2 --owner $$ --repeat "$1" --journal "$2" -- drv-run "${driver[@]}" "${@:3}" |
        log-parse "${parser[@]}"
}
