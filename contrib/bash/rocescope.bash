# shellcheck shell=bash
# Completion for rocescope. It asks the program for its commands, options and choices, so it has no
# lists that could go out of date.

# Adds the words that begin with $cur, behind an optional prefix. Unlike compgen -W, this expands
# nothing, since an interface may be called anything.
_rocescope_offer() {
    local prefix=$1 word
    shift
    for word; do
        [[ $prefix$word != "$cur"* ]] || COMPREPLY+=("$prefix$word")
    done
}

# An option with choices lists them when it refuses a value. --help ends the run if it does not.
_rocescope_choices() {
    local program=$1 command=$2 option=$3 refusal
    local pattern=': expected (([a-z0-9_-]+, )*[a-z0-9_-]+ or [a-z0-9_-]+)$'
    refusal=$("$program" "$command" "$option" '?' --help 2>&1 >/dev/null)
    [[ $refusal =~ $pattern ]] || return 0
    refusal=${BASH_REMATCH[1]//,/}
    echo "${refusal/ or / }"
}

_rocescope_value() {
    local program=$1 command=$2 option=$3 value=$4 names=() path
    case $option:$value in
    *:FILE) _filedir ;;
    *:DIR) _filedir -d ;;
    *:NAME=PATH*)
        [[ $cur == *=* ]] || return 0
        cur=${cur#*=} # bash replaces only what follows the =
        _filedir
        ;;
    --user:*) mapfile -t COMPREPLY < <(compgen -u -- "$cur") ;;
    --interface:*)
        for path in /sys/class/net/* /sys/class/infiniband/*; do
            [[ ! -d $path ]] || _rocescope_offer '' "${path##*/}"
        done
        ;;
    *'|all') _rocescope_offer '' all ;;
    *':ID[:CAUSE]' | --expect:* | --fail-on:'SEVERITY|ID')
        read -ra names < <(_rocescope_choices "$program" report --ignore)
        [[ $option != --finding ]] || names+=(all)
        [[ $option != --fail-on ]] || names+=(warning error)
        _rocescope_offer "${cur%"${cur##*,}"}" "${names[@]}" # after the last comma
        ;;
    *)
        read -ra names < <(_rocescope_choices "$program" "$command" "$option")
        _rocescope_offer '' "${names[@]}"
        ;;
    esac
}

_rocescope() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split program=$1 names=() help line
    _init_completion -s || return
    [[ $program != \~/* ]] || program=$HOME/${program#\~/}

    if ((cword == 1)) || [[ $cword == 2 && $prev == help ]]; then
        mapfile -t names < <("$program" --help 2>/dev/null |
            sed -n '/^Commands:/,/^$/s/^  \([a-z-]\+\) .*/\1/p')
        ((cword > 1)) || names+=(help --help --version)
        _rocescope_offer '' "${names[@]}"
        return
    fi

    local command=${words[1]} pattern='^ {2,6}((-.), )?(--[a-z0-9-]+)( ([^ ]+))?'
    help=$("$program" help "$command" 2>/dev/null) || return
    while IFS= read -r line; do
        [[ $line =~ $pattern ]] || continue
        local letter=${BASH_REMATCH[2]} option=${BASH_REMATCH[3]} value=${BASH_REMATCH[5]}
        if [[ $value && $prev && ($prev == "$option" || $prev == "$letter") ]]; then
            _rocescope_value "$program" "$command" "$option" "$value"
            return
        fi
        names+=("$option")
    done <<<"$help"

    # A usage line that names an option first is that of a command which takes no plain files.
    if [[ $cur == -* || ${help%%$'\n'*} == *'[OPTION]... -'* ]]; then
        _rocescope_offer '' "${names[@]}"
    else
        _filedir
    fi
}

complete -F _rocescope rocescope
