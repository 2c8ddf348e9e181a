# shellcheck shell=bash
# needs: expect
put_note() { # folder in the git dir, id, text
  mkdir -p -- "$git_dir/$1"
  printf '%s' "$3" >"$git_dir/gtd-draft"
  mv -f -- "$git_dir/gtd-draft" "$git_dir/$1/$2"
}
