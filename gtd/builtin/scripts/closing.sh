#!/usr/bin/env bash
# Takes the finished package off the queue.
<% include "prelude" %>

next=<%= it.vars.nextFile | quote %>
queue=<%= it.vars.packagesDir | quote %>
spent=("$next" <%= it.vars.satisfiedFile | quote %> <%= it.vars.specFeedbackFile | quote %>)

is_package() {
  local folder=$1
  while [[ $folder == */* && $folder != */../* ]]; do
    folder=${folder%/*}
    [[ ! $folder -ef $queue ]] || return 0
  done
  return 1
}

package=''
[ ! -f "$next" ] || package=$(<"$next")
package=${package%%$'\r'*}
# An agent may have overwritten the next file, and must not choose what is deleted.
if ! is_package "$package"; then
  picked=$(git rev-list -1 --grep='^gtd(check): packages\.picking ' <%= it.retainedBase | quote %>.."$current" --)
  [ -z "$picked" ] || package=$(git cat-file blob "$picked:$next")
fi
if is_package "$package"; then spent+=("$package"); fi
rm -f -- "${spent[@]}"
