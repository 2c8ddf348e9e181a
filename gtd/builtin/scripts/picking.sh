#!/usr/bin/env bash
# Names the first package, in path order, in the next file; with none left, there is no next file.
<% include "prelude" %>

<% include "sweep" %>

next=<%= it.vars.nextFile | quote %>
queue=<%= it.vars.packagesDir | quote %>
spent=(
  <%= it.vars.todoFile | quote %>
  <%= it.vars.requirementsFile | quote %>
  <%= it.vars.architectureFile | quote %>
  <%= it.vars.questionsFile | quote %>
  <%= it.vars.reviewRawFile | quote %>
)

least() {
  local LC_ALL=C path first=''
  while IFS= read -r -d '' path; do
    if [[ -f $path && ${path##*/} != .* && (-z $first || $path < $first) ]]; then first=$path; fi
  done
  printf '%s' "$first"
}

package=$(git --literal-pathspecs ls-files -z --cached --others --exclude-standard -- "$queue" | least)
if [ -n "$package" ] && [ -f "$next" ] && [ "$(<"$next")" = "$package" ]; then
  # No change would stand for an empty queue.
  echo >>"$next"
elif [ -n "$package" ]; then
  write "$next" "$package"
elif [ -e "$next" ]; then
  rm -f -- "$next"
else
  [ ! -d "$queue" ] || find "./$queue" -type d -empty -delete
  # A sweep would be a change that leads nowhere. The review sweeps too.
  exit 0
fi
sweep <%= it.retainedBase | quote %> "${spent[@]}"
# Among gtd's own files, one that an earlier process left in history is just as spent. The first is the person's.
for path in "${spent[@]:1}"; do
  [[ $path != <%= it.stateDir | quote %>/* || ! -f $path ]] || rm -f -- "$path"
done
