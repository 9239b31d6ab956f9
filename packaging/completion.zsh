#compdef flamelog
# Commands and flags come from --help.

local -a choices
local dashes=${words[(i)--]}

if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	choices=(${(f)"$($words[1] --help 2>/dev/null | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
	_describe command choices
elif ((dashes < CURRENT)); then
	shift $dashes words
	((CURRENT -= dashes))
	_normal
elif [[ $PREFIX == -* ]]; then
	choices=(${(f)"$($words[1] help $words[2] 2>/dev/null |
		sed -nE 's/^ +(-., )?(--[a-z-]+)(\[=[^ ]*| [A-Z][A-Z=|-]*)? +/\2:/p')"})
	_describe -o flag choices
else
	_files
fi
