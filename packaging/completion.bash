# shellcheck shell=bash
# Completes scits and scits-daq by asking them. Where they know nothing, bash completes file names.

_scits_words() {
  local line
  if [[ $1 == *scits-daq ]] || [[ $# -gt 2 && $2 == daq ]]; then
    local agent=("$1")
    [[ $1 == *scits-daq ]] || { agent+=(daq) && shift; }
    if (($# == 2)); then
      "${agent[@]}" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
    elif [[ ${!#} == -* ]]; then
      "${agent[@]}" "$2" --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p'
    fi
  else
    line=${*:2}
    "$1" "[suggest:${#line}]" "$line" | if [[ ${!#} == -* ]]; then grep '^--'; else grep '^[a-z]'; fi
  fi
}

_scits() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word != "${COMP_WORDS[COMP_CWORD]}"* ]] || COMPREPLY+=("$word")
  done < <(_scits_words "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null)
}

complete -o default -F _scits scits scits-daq
