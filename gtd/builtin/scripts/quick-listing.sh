#!/usr/bin/env bash
# Writes the review, with a pointer for each changed file, unless the commit message is missing.
<% include "prelude" %>

<% include "sweep" %>

<% include "utf8" %>

<% include "leftovers" %>
base=<%= it.retainedBase | quote %>
review=<%= it.vars.reviewFile | quote %>
message=<%= it.vars.commitMsgFile | quote %>
steering=("${leftovers[@]}" "$review" "$message" <%= it.stateDir | quote %>)

pointer() {
  local LC_ALL=C ticks=$'\x60' path="./${1//[[:cntrl:]]/?}"
  if [[ $path == *[![:alnum:]./_-]* ]]; then
    while [[ $path == *"$ticks"* ]]; do ticks+=$'\x60'; done
    [ "${#ticks}" = 1 ] || path=" $path "
    path=$ticks$path$ticks
    # Else the end of the name could be read as a line number.
    [[ $path != *'#'* ]] || path+='#1'
  fi
  printf -- '- [ ] %s — %s\n' "$path" "$2"
}

pointers() {
  local status path
  while IFS= read -r -d '' status && IFS= read -r -d '' path; do
    case $status in
      A) pointer "$path" added ;;
      D) pointer "$path" deleted ;;
      *) pointer "$path" changed ;;
    esac
  done
}

sweep "$base" "${leftovers[@]}"
[[ -f $message && $(<"$message") == *[![:space:]]* ]] || exit 0
list=$(git diff-tree -r -z --name-status --ignore-submodules=none "$base" "$current" -- . \
  "${steering[@]/#/:(exclude,literal)}" | pointers | utf8)
write "$review" "# Review: ${current:0:7}" "" "<!-- base: $base -->" "" "## Changed files" "" \
  "${list:-$(pointer "$message" 'the commit message; no file changed')}"
