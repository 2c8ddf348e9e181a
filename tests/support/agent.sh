#!/usr/bin/env bash
# An instant agent for the bundled workflow with its default paths: GTD_LOOP_AGENT_CMD='bash tests/support/agent.sh'.
# It plans AGENT_PACKAGES packages (default 1), builds each as one file in built/, and fixes a red run by removing
# the file `broken`. Each turn costs AGENT_COST, if that is set. With AGENT_SHORT=1 it takes every shortcut.
set -euo pipefail

[ -d .gtd ] || mkdir .gtd

guide() {
  printf '# Review: work\n\n<!-- base: start -->\n\n## The work\n\n- [ ] ./built/001.txt#1 — built\n' >.gtd/REVIEW.md
}

case ${AGENT_SHORT:+short:}$GTD_LOOP_STATE in
  short:design.triage)
    {
      printf '# Plan\n\nWritten at %s.\n' "$(git rev-parse --verify HEAD)"
      for ((number = 1; number <= ${AGENT_PACKAGES:-1}; number++)); do printf '\n## Package: part %d\n' "$number"; done
    } >.gtd/ARCHITECTURE.md
    rm -f .gtd/REQUIREMENTS.md
    ;;
  short:packages.item.spec.review)
    queue=(.gtd/packages/*)
    if [ ${#queue[@]} = 1 ]; then
      guide
      echo 'feat: build the sketch' >.gtd/COMMIT_MSG.md
    fi
    ;;
  short:build.review.collecting)
    echo mended >>built/remark.txt
    printf '> The remark\n\nMended.\n' >.gtd/REPLY.md
    ;;
  design.triage)
    printf '# Requirements\n\nTriaged at %s.\n' "$(git rev-parse --verify HEAD)" >.gtd/REQUIREMENTS.md
    ;;
  *architecture.author)
    printf '# Architecture\n\nWritten at %s.\n' "$(git rev-parse --verify HEAD)" >.gtd/ARCHITECTURE.md
    rm -f .gtd/REQUIREMENTS.md
    ;;
  *architecture.decompose)
    mkdir -p .gtd/packages built
    for ((number = 1; number <= ${AGENT_PACKAGES:-1}; number++)); do
      printf -v name '%03d' "$number"
      echo "# Package $number" >".gtd/packages/$name.md"
    done
    rm .gtd/ARCHITECTURE.md
    ;;
  *packages.item.building)
    read -r package <.gtd/NEXT.md
    name=${package##*/}
    [ -d built ] || mkdir built
    echo built >>"built/${name%.md}.txt"
    ;;
  *packages.item.fix-suite | *build.fix | *build.review.fix | *quick.fix)
    rm -f broken
    ;;
  *packages.item.spec.review) ;;
  *packages.item.fix-spec)
    rm .gtd/SPEC_FEEDBACK.md
    ;;
  *build.review.reviewing)
    guide
    ;;
  *build.review.collecting)
    printf '# Requirements\n\nDo what the reviewer asks.\n' >.gtd/REQUIREMENTS.md
    rm .gtd/REVIEW_RAW.md
    ;;
  *build.squashing | *quick.wording)
    echo 'feat: build the sketch' >.gtd/COMMIT_MSG.md
    ;;
  *quick.building)
    [ -d built ] || mkdir built
    echo built >>built/quick.txt
    echo 'feat: build the sketch' >.gtd/COMMIT_MSG.md
    ;;
  *)
    echo "agent.sh: no part for the state $GTD_LOOP_STATE" >&2
    exit 1
    ;;
esac

[ -z "${AGENT_COST-}" ] || echo "$AGENT_COST" >"$GTD_LOOP_COST_FILE"
