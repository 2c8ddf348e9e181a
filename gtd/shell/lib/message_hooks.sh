# shellcheck shell=bash
# needs: expect commit
build_commit_with_hooks() { # parent, message, the line that must stay in it
  local message file="$git_dir/COMMIT_EDITMSG"
  printf '%s' "$2" >"$file"
  if ! GIT_EDITOR=: git hook run --ignore-missing prepare-commit-msg -- "$file" message ||
    ! GIT_EDITOR=: git hook run --ignore-missing commit-msg -- "$file"; then
    fail hook 1 'a hook rejected the commit message, so nothing landed. Mend the message, then land again.'
  fi
  message=$(<"$file")$'\n'
  [ "$message" != $'\n' ] || fail hook 1 'a hook emptied the commit message, so nothing landed.'
  case $message in
    *$'\n'"$3"$'\n'*) ;;
    *) message+=$'\n'$3$'\n' ;;
  esac
  build_commit "$1" "$message"
}
