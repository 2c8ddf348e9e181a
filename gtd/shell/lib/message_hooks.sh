# shellcheck shell=bash
# needs: expect commit
build_commit_with_hooks() { # parent, message, the line that must stay in it
  local message
  scratch="$git_dir/gtd-scratch-$$"
  printf '%s' "$2" >"$scratch.message"
  if ! GIT_EDITOR=: git hook run --ignore-missing prepare-commit-msg -- "$scratch.message" message ||
    ! GIT_EDITOR=: git hook run --ignore-missing commit-msg -- "$scratch.message"; then
    fail hook 1 'a hook rejected the commit message, so nothing landed. Mend the message, then land again.'
  fi
  message=$(<"$scratch.message")$'\n'
  case $message in
    *$'\n'"$3"$'\n'*) ;;
    *) message+=$'\n'$3$'\n' ;;
  esac
  build_commit "$1" "$message"
}
