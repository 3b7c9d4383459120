# Completion of berth for bash 4 and later. berth quotes what is to be inserted.

_berth() {
  local program=${1/#\~\//$HOME/} answer=(files)
  [[ $3 == [\<\>]* ]] || mapfile -t answer < <("$program" __complete bash "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null </dev/null)
  COMPREPLY=("${answer[@]:1}")
  case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}

complete -F _berth berth
