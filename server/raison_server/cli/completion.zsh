#compdef raison

_raison() {
  local -a rows values
  local row
  rows=(${(f)"$(RAISON_COMPLETE=zsh-v1 raison "${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)"})
  case $rows[1] in
    file) compset -P '--*='; _files ;;
    dir) compset -P '--*='; _files -/ ;;
    open-ended) compadd -S '' -- ${${rows[2,-1]}%%$'\t'*} ;;
    plain)
      for row in $rows[2,-1]; do
        values+=("${${${${row%%$'\t'*}//\\/\\\\}//:/\\:}}${${row#*$'\t'}:+:${row#*$'\t'}}")
      done
      _describe raison values ;;
    *) return 1 ;;
  esac
}

# Saved as _raison in a folder of fpath, this is the body of the function.
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _raison "$@"
else
  compdef _raison raison
fi
