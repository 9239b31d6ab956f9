# Completes flamelog in bash. Commands and flags come from --help.

_flamelog() {
	local program=$1 word=$2 before=$3 help i
	COMPREPLY=()
	if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
		help=$("$program" --help 2>/dev/null | sed -nE 's/^  ([a-z]+) .*/\1/p')
		mapfile -t COMPREPLY < <(compgen -W "$help" -- "$word")
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done
	help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null)
	if [[ $before == --* && $help == *" $before DIR "* ]]; then
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -d -- "$word")
	elif [[ $word == -* ]]; then
		help=$(sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p' <<<"$help")
		mapfile -t COMPREPLY < <(compgen -W "$help --help" -- "$word")
	fi
}

complete -o default -F _flamelog flamelog
