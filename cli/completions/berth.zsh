#compdef berth
# Completion of berth for zsh. It works from $fpath, or sourced after compinit.

_berth() {
  local -a answer values
  local program=${${(Q)words[1]}/#\~\//$HOME/} line value note
  # berth needs only enough of the last word to tell what is meant; zsh does the matching.
  local typed=${(M)${(Q)PREFIX}##(-*[=,]|*[,/]|[-.~])}
  answer=("${(@f)$("$program" __complete zsh "${(@Q)words[2,CURRENT-1]}" "$typed" 2>/dev/null </dev/null)}")
  case $answer[1] in
    files) compset -P 1 '-*='; _files ;;
    folders) compset -P 1 '-*='; _path_files -/ ;;
    *)
      for line in "${(@)answer[2,-1]}"; do
        value=${${line%%$'\t'*}//\\/\\\\} note=${${line#*$'\t'}//\\/\\\\}
        values+=("${value//:/\\:}${note:+:$note}")
      done
      _describe berth values
      ;;
  esac
}

if [[ $funcstack[1] == _berth ]]; then
  _berth "$@"
else
  compdef _berth berth
fi
