#!/usr/bin/env bash
# The flows' command lines. A flow defines `usage`, fills in the lists below and calls parse_options.

filters=()              # These are the programs that the flow runs. The first gives it its version.
switches=()             # These options take no value. If `--` is among them, operands may follow it.
valued=()               # These options take a value.
abbreviated=()          # These options may be cut to a unique start.
declare -A long_of=()   # This maps each short option to its long name.
mixes_operands=         # If this is set, operands may also stand among the options.

declare -A given=()     # This holds the defaults, and then each option's last value, or `yes` for a switch.
in_order=()             # This holds every option with a value as it came, as `--name=value`.
operands=()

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

# parse_options ARGUMENT...: fills in `given`, `in_order` and `operands`, answers --help and --version, and
# checks that the filters are installed.
parse_options() {
    local word name rest option version
    while (($#)); do
        word=$1
        shift
        # The rest of the word is a value, as in --size=64 and -n5, or more short options, as in -vc.
        if [[ $word == -[!-]* ]]; then name=${word:0:2}; else name=${word%%=*}; fi
        rest=${word#"$name"}
        expand_option "$name"
        if is_among "$option" "${valued[@]}"; then
            if [[ $rest ]]; then set -- "${rest#=}" "$@"; fi
            (($#)) || misuse "$name needs a value"
            # A shell leaves the ~ in --path=~/x alone.
            given[$option]=${1/#\~\//"${HOME:-}"/}
            in_order+=("$option=${given[$option]}")
            shift
        elif is_among "$option" "${switches[@]}" && [[ $rest != [=-]* ]]; then
            given[$option]=yes
            if [[ $option == -- ]]; then operands+=("$@"); break; fi
            if [[ $rest ]]; then set -- "-$rest" "$@"; fi
        elif is_among "$option" -h --help; then
            say "$(usage)"
            exit 0
        elif [[ $word == --version ]]; then
            version=$("${filters[0]}" --version)
            say "${flow:?} ${version#* }"
            exit 0
        elif [[ $word != -* && $mixes_operands ]]; then
            operands+=("$word")
        elif [[ $word != -* ]] && is_among -- "${switches[@]}"; then
            misuse "unknown argument $word; a command goes after --"
        else
            misuse "unknown argument $word"
        fi
    done
    need "${filters[@]}"
}

# pass_on ARRAY OPTION...: adds each use of these options to ARRAY, in the order in which they came.
pass_on() {
    local -n destination=$1
    local each
    for each in "${in_order[@]}"; do
        if is_among "${each%%=*}" "${@:2}"; then destination+=("$each"); fi
    done
}

# check_value OPTION PATTERN DESCRIPTION: the option's value must match the pattern.
check_value() { [[ ${given[$1]} =~ ^($2)$ ]] || misuse "$1 takes $3, not ${given[$1]}"; }
