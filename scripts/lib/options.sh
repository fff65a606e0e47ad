#!/usr/bin/env bash
# The flows' command lines. A flow defines `usage`, fills in the lists below and calls parse_options.

filters=()              # These are the filters that the flow runs. The first gives it its version.
switches=()             # These options take no value. If `--` is among them, operands may follow it.
valued=()               # These options take a value.
abbreviated=()          # These options may be cut to a unique start.
declare -A long_of=()   # This maps each short option to its long name.
most_operands=0         # This many operands may stand among the options, without `--`.
unknown_hint=           # This is added to the message about an unknown argument.

declare -A given=()     # This holds the defaults, and then each option's last value, or `yes` for a switch.
in_order=()             # This holds every option as it came, as `--name` or `--name=value`.
operands=()             # These are the words after `--`, or those that are no option.

# is_among WORD WORDS...
is_among() {
    local each
    for each in "${@:2}"; do
        if [[ $each == "$1" ]]; then return 0; fi
    done
    return 1
}

# expand_option WORD: sets `option` to the long name that WORD stands for, or else to WORD.
expand_option() {
    local name matches=()
    for name in "${abbreviated[@]}"; do
        if [[ $1 == --?* && $name == "$1"* ]]; then matches+=("$name"); fi
    done
    ((${#matches[@]} < 2)) || misuse "$1 could be any of: ${matches[*]}"
    option=${long_of[${1:-none}]:-${matches[0]:-$1}}
}

# parse_options ARGUMENT...: fills in `given`, `in_order` and `operands`, and answers --help and --version.
# shellcheck disable=SC2034 # The flows read `operands`.
parse_options() {
    local option version
    while (($#)); do
        if [[ $1 == -*=* ]]; then set -- "${1%%=*}" "${1#*=}" "${@:2}"; fi
        # A short option may have its value attached, as in -tr100 or -fFILE.
        if [[ $1 =~ ^(-[a-z]+)([0-9]+)$ && ${long_of[${BASH_REMATCH[1]}]:-} ]] ||
            [[ $1 =~ ^(-[a-z])(.+)$ && ${long_of[${BASH_REMATCH[1]}]:-} && -z ${long_of[$1]:-} ]]; then
            set -- "${BASH_REMATCH[@]:1}" "${@:2}"
        fi
        expand_option "$1"
        if is_among "$option" -h --help; then
            say "$(usage)"
            exit 0
        elif [[ $option == --version ]]; then
            version=$("${filters[0]}" --version)
            say "${flow:?} ${version#* }"
            exit 0
        elif is_among "$option" "${switches[@]}"; then
            given[$option]=yes
            shift
            if [[ $option == -- ]]; then operands=("$@"); return; fi
            in_order+=("$option")
        elif is_among "$option" "${valued[@]}"; then
            (($# > 1)) || misuse "$1 needs a value"
            given[$option]=$2
            in_order+=("$option=$2")
            shift 2
        elif [[ $1 != -* ]] && ((${#operands[@]} < most_operands)); then
            operands+=("$1")
            shift
        else
            misuse "unknown argument $1$unknown_hint"
        fi
    done
}

# pass_on ARRAY OPTION...: adds each use of these options to ARRAY, in the order in which they came.
pass_on() {
    local -n destination=$1
    local each
    for each in "${in_order[@]}"; do
        if is_among "${each%%=*}" "${@:2}"; then destination+=("$each"); fi
    done
}

# expand_tildes: reads a leading ~/ in a value as the home folder, which a shell does not do in --path=~/x.
expand_tildes() {
    local name
    for name in "${!given[@]}"; do
        if [[ ${given[$name]} == \~/* ]]; then given[$name]=${HOME:-}${given[$name]:1}; fi
    done
}

# check_value OPTION PATTERN DESCRIPTION: the option's value, if it has one, must match the pattern.
check_value() {
    # In a UTF-8 locale no pattern matches a path that has other bytes.
    local LC_ALL=C
    [[ -z ${given[$1]+set} || ${given[$1]} =~ ^($2)$ ]] || misuse "$1 takes $3, not ${given[$1]}"
}
