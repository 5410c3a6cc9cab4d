_raison() {
  local kind value
  COMPREPLY=()
  {
    IFS= read -r kind
    while IFS= read -r value; do COMPREPLY+=("$value"); done
  } < <(RAISON_COMPLETE=bash-v1 raison "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  # Bash 3, which macOS has, lacks compopt.
  case $kind in
    file) COMPREPLY=(); compopt -o default 2>/dev/null ;;
    dir) COMPREPLY=(); compopt -o dirnames 2>/dev/null ;;
    open-ended) compopt -o nospace 2>/dev/null ;;
  esac
  return 0
}

complete -F _raison raison
