# shellcheck shell=bash
# needs: settings
build_commit() { # parent, message
  local signing=--no-gpg-sign
  if is_on commit.gpgsign; then signing=--gpg-sign; fi
  commit=$(printf '%s' "$2" | git -c i18n.commitEncoding=UTF-8 commit-tree "$signing" -p "$1" "$tree")
}
