# These say how gtd and git are to treat the rest, and so stay as a person left them.
settings=(
  ':(exclude,glob)**/.gitignore'
<% for path in it.configFiles %>
  ':(exclude,literal)'<%= path | quote %>
<% endfor %>
)

# Turns the tree and the index from commit $1 into commit $2, but for the paths that the other arguments exclude.
# Unless every file is as $1 has it, or the work is done already, nothing changes and git names what is in the way.
revert() {
  local tree path lock waits=0
  tree=$(reverted_tree "$@") || return
  # Git would overwrite an ignored file without asking.
  git diff-tree -r -z --name-only --diff-filter=A "$1" "$tree" | while IFS= read -r -d '' path; do
    if [[ -f $path || -L $path ]] && [ -z "$(git --literal-pathspecs ls-files -- "$path")" ]; then
      echo "error: $path is in the way, and git does not track it" >&2
      exit 1
    fi
  done || return
  lock=$(git rev-parse --git-path index.lock)
  for _ in 1 2 3; do
    while [ -e "$lock" ] && ((waits++ < 100)); do sleep 0.1; done
    # Git would take a file that was only touched for one that was edited.
    git update-index -q --ignore-submodules --refresh || true
    git read-tree --no-sparse-checkout -m -u "$1" "$tree" 2>/dev/null && return
  done
  git read-tree --no-sparse-checkout -m -u "$1" "$tree"
}

# By ids alone, so that a large file costs nothing. Submodules stay: nothing here can move their checkouts.
reverted_tree() (
  GIT_INDEX_FILE=$(git rev-parse --path-format=absolute --git-path gtd-revert.index)
  export GIT_INDEX_FILE
  trap 'rm -f -- "$GIT_INDEX_FILE"' EXIT
  rm -f -- "$GIT_INDEX_FILE" "$GIT_INDEX_FILE.lock"
  plain=(-c core.splitIndex=false -c index.sparse=false -c core.sparseCheckout=false)
  git "${plain[@]}" read-tree "$1" &&
    git diff-tree -r -z --ignore-submodules "$1" "$2" -- . ':(exclude).gitmodules' "${settings[@]}" "${@:3}" |
    while IFS=' ' read -r -d '' _ mode _ id _ && IFS= read -r -d '' path; do
      printf '%s %s\t%s\0' "$mode" "$id" "$path"
    done | git "${plain[@]}" update-index -z --index-info &&
    git "${plain[@]}" write-tree
)
