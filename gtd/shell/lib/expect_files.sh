# shellcheck shell=bash
# needs: expect
# Git's status shows neither an edit to a file that was already changed, nor an ignored file.
expect_content() { # path, hash
  [ "$(git hash-object --no-filters -- "$1")" = "$2" ] || stale 'the commit message was edited'
}

expect_absent() { # paths
  local path
  for path; do
    if [ -e "$path" ] || [ -L "$path" ]; then
      fail git 1 "this would overwrite $(printf %q "$path"), which git ignores. Move it away, then try again."
    fi
  done
}
