# These say how gtd and git are to treat the rest, and so stay as a person left them.
settings=(
  ':(exclude,glob)**/.gitignore'
<% for path in it.configFiles %>
  ':(exclude,literal)'<%= path | quote %>
<% endfor %>
)

# Turns the tree and the index from commit $1 into commit $2, but for the paths that the other arguments exclude.
# Unless every file is as $1 or as $2 has it, nothing changes and git names those in the way.
revert() {
  local tries lock waits=0
  for tries in 1 2 3 4 5; do
    apply_difference --apply "$@" 2>/dev/null && return
    # Two causes pass: another program holds the index, or the index has yet to learn that a file was only touched.
    lock=$(git rev-parse --git-path index.lock)
    while [ -e "$lock" ] && ((waits++ < 100)); do sleep 0.1; done
    if git update-index -q --refresh && ((tries > 1)); then break; fi
  done
  # If the way back is open, an earlier run has done the work.
  apply_difference --check "$2" "$1" "${@:3}" 2>/dev/null || apply_difference --apply "$@"
}

apply_difference() {
  # Whole files as context, so that no patch fits twice. Submodules stay: no patch can move their checkouts.
  git diff-tree -p --binary -U1000000 --ignore-submodules "$2" "$3" -- . ':(exclude).gitmodules' "${settings[@]}" "${@:4}" |
    git apply "$1" --index --allow-empty --whitespace=nowarn --no-ignore-whitespace
}
