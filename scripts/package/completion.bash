# shellcheck shell=bash
# Bash completion for periapse. It asks the program for its commands, flags, examples and topics.

_periapse_commands() {
    "$1" help | awk '/^  periapse / { print $2 }'
}

_periapse_topics() {
    _periapse_commands "$1" | grep -v '^-'
    "$1" help | sed '1,/takes any key/d' | tr -s ' :' '\n'
}

# Prints a line for each spelling of a flag, with the name of its value if it takes one.
_periapse_flags() {
    "$1" "$2" --help | awk '/^  -/ {
        if (sub(/,$/, "", $1)) { letter = $1; $0 = substr($0, length(letter) + 2) } else letter = ""
        value = $2 ~ /^[A-Z][A-Z=\/,]*$/ ? $2 : ""
        print $1, value
        if (letter) print letter, value
    }'
}

# _periapse_candidates PROGRAM WORD KIND, where KIND is as the help names it: SPEC, DIR, ...
_periapse_candidates() {
    case $3 in
    DIR) compgen -d -- "$2" ;;
    SPEC) compgen -d -- "$2"; compgen -f -- "$2" | grep -iE '\.(ya?ml|json)$' ;;
    NAME) compgen -W "$("$1" example | cut -d ' ' -f 1)" -- "$2" ;;
    TOPIC) compgen -W "$(_periapse_topics "$1")" -- "$2" ;;
    esac
}

_periapse_words() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} flags kind
    if ((COMP_CWORD == 1)); then
        compgen -W "$(_periapse_commands "$program")" -- "$word"
        return
    fi
    # Bash makes a word of each equals sign. Only that of a flag, as in --output=DIR, leads anywhere.
    if [[ $previous == = || ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
        [[ $previous == -* ]] || return
    fi
    flags=$(_periapse_flags "$program" "$command")
    kind=$(previous=$previous awk '$1 == ENVIRON["previous"] { print $2 }' <<<"$flags")
    if [[ -z $kind && $word == -* ]]; then
        compgen -W "$(cut -d ' ' -f 1 <<<"$flags")" -- "$word"
        return
    fi
    [[ $kind ]] || kind=$("$program" "$command" --help | awk '{ gsub(/[^A-Z]/, "", $3); print $3; exit }')
    _periapse_candidates "$program" "$word" "$kind"
}

_periapse() {
    mapfile -t COMPREPLY < <(_periapse_words "${1/#\~\//$HOME/}" "$2" "$3" 2>/dev/null)
    # Only a path gets a slash; an example may well have a run directory of its name here.
    if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != example && ${COMP_WORDS[1]} != help ]]; then
        compopt -o filenames 2>/dev/null
    fi
    return 0
}

complete -F _periapse periapse periapse-mpi
