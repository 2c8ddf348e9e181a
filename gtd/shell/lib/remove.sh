# shellcheck shell=bash
# needs: paths
remove() { # paths
  local path
  with_index update_index --force-remove "$@"
  # A directory here is a repository of its own, which git would not remove either.
  for path; do
    if [ -L "$path" ] || [ ! -d "$path" ]; then printf './%s\0' "$path"; fi
  done | xargs -0 rm -f
  for path; do
    case $path in */*) printf '%s\0' "${path%/*}" ;; esac
  done | xargs -0 rmdir -p -- 2>/dev/null || true
}
