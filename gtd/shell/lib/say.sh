# shellcheck shell=bash
say() { # headline, details
  if [ -t 1 ] && [ -z "${NO_COLOR:-}" ]; then
    printf '\033[1;32m✓\033[0m \033[1m%s\033[0m%s\n' "$1" "$2"
  else
    printf '%s%s\n' "$1" "$2"
  fi
}
