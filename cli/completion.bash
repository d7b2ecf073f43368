#!/usr/bin/env bash
# Bash completion for sluice and sluice-word2vec. It reads their --help, which CLI11 writes from the
# definitions of the flags, so it knows whatever the program does.

# What may follow the word $1, by the help on stdin: a flag's choices, or nothing if its value is
# free, or else subcommands and flags. $2 is the start of the word that is being typed.
_sluice_candidates() {
  awk -v previous="$1" -v current="$2" '
    /^[^ ]/ { section = $1 }
    section == "Subcommands:" && /^  [^ ]/ { words = words " " $1 }
    /^  -/ {
      count = split($1, names, ",")
      for (i = 1; i <= count; i++) {
        if (current ~ /^-/) words = words " " names[i]
        if (names[i] == previous && index($0, $1 " " $2) == 3) form = $2
      }
    }
    END {
      if (form == "") print words
      else if (match(form, /[{][^}]*[}]|^[-a-z]+([|][-a-z]+)+/)) print substr(form, RSTART, RLENGTH)
    }' | tr '{},|' ' '
}

_sluice() {
  local program=${1/#\~\//$HOME/} current=$2 previous=$3 subcommand=() candidates
  if ((COMP_CWORD > 1)); then subcommand=("${COMP_WORDS[1]}"); fi
  candidates=$("$program" "${subcommand[@]}" --help 2>/dev/null |
    _sluice_candidates "$previous" "$current")
  mapfile -t COMPREPLY < <(compgen -W "$candidates" -- "$current")
}

# With no candidate, Bash offers files.
complete -o default -F _sluice sluice sluice-word2vec
