# Undoes what the process did to the given paths since commit $1. One that the project tracks is put back, not deleted.
sweep() {
  local status path
  git --literal-pathspecs diff-tree -r -z --name-status "$1" "$current" -- "${@:2}" |
    while IFS= read -r -d '' status && IFS= read -r -d '' path; do
      # A package that has been built stays off the queue.
      [[ $status != D || $path != <%= it.steering.queue | quote %>/* ]] || continue
      # A note that history does not hold yet stays too.
      [[ $path != <%= it.steering.notes | quote %> || ! -f $path ]] ||
        [ "$(git hash-object -- "$path")" = "$(git rev-parse -q --verify "$current:$path")" ] || continue
      rm -f -- "$path"
      if [ "$status" != A ]; then
        write "$path" ""
        git cat-file --filters "$1:$path" >"$path"
      fi
    done
}
