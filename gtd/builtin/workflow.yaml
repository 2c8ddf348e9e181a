# The names of states, machines, vars and files are a stored format: processes under way depend on them.
workflow:
  vars:
    testCommand: auto:test-command
    plannerModel: smart
    coderModel: base
    reviewBase: ""
    stateDir: .gtd
    todoFile: .gtd/TODO.md
    requirementsFile: .gtd/REQUIREMENTS.md
    architectureFile: .gtd/ARCHITECTURE.md
    questionsFile: .gtd/QUESTIONS.md
    packagesDir: .gtd/packages
    nextFile: .gtd/NEXT.md
    satisfiedFile: .gtd/SATISFIED.md
    reviewFile: .gtd/REVIEW.md
    reviewRawFile: .gtd/REVIEW_RAW.md
    feedbackFile: .gtd/FEEDBACK.md
    specFeedbackFile: .gtd/SPEC_FEEDBACK.md
    commitMsgFile: .gtd/COMMIT_MSG.md
    replyFile: .gtd/REPLY.md
    blockedFile: .gtd/BLOCKED.md
    approvePlan: "false"
    evidenceSeconds: "600"
    testFiles: >-
      **/tests/** **/test/** **/__tests__/** **/test_*.py **/*_test.* **/*.test.* **/*.spec.*

  stateDir: <%= it.vars.stateDir %>

  steering:
    notes: <%= it.vars.todoFile %>
    requirements: <%= it.vars.requirementsFile %>
    plan: <%= it.vars.architectureFile %>
    questions: <%= it.vars.questionsFile %>
    queue: <%= it.vars.packagesDir %>
    next: <%= it.vars.nextFile %>
    satisfied: <%= it.vars.satisfiedFile %>
    feedback: <%= it.vars.feedbackFile %>
    gaps: <%= it.vars.specFeedbackFile %>
    blocked: <%= it.vars.blockedFile %>
    review: <%= it.vars.reviewFile %>
    comments: <%= it.vars.reviewRawFile %>
    reply: <%= it.vars.replyFile %>
    message: <%= it.vars.commitMsgFile %>

  tests:
    command: <%= it.vars.testCommand %>
    files: <%= it.vars.testFiles %>

  partials:
    rules: ./partials/rules.md
    asking: ./partials/asking.md
    wording: ./partials/wording.md
    # The messages of idle and of the review, which are polled most, spell this out: a loop needs Jinja.
    choices: ./partials/choices.md
    prelude: ./partials/prelude.sh
    suite: ./partials/suite.sh
    utf8: ./partials/utf8.sh
    revert: ./partials/revert.sh
    sweep: ./partials/sweep.sh
    comment: ./partials/comment.sh
    leftovers: ./partials/leftovers.sh

  entry:
    default: unified

  machines:
    unified:
      entry: idle
      states:
        idle:
          actor: human
          label: Waiting for a sketch
          message: ./messages/idle.md
          file: <%= it.vars.todoFile %>
          on:
            "* **":
              to: unwind
              action: Start
              describe: Sketch what you want, in a note or in code.
        unwind:
          actor: check
          label: Setting the sketch aside
          script: ./scripts/unwind.sh
          sketching: true
          on:
            "A <%= it.vars.feedbackFile %>": unwind-blocked
            "M <%= it.vars.feedbackFile %>": unwind-blocked
            "* **": start-gate.check
            "C": start-gate.check
        unwind-blocked:
          actor: human
          label: The sketch could not be set aside
          message: ./messages/unwind-blocked.md
          sketching: true
          file: <%= it.vars.feedbackFile %>
          on:
            "* **":
              to: unwind
              action: Clear the way
              describe: Move the files that are in the way, or add to the sketch.
            "C":
              to: unwind
              action: Try again
              describe: Change nothing. Your later edits are committed now, and count as part of the sketch.
        start-gate:
          machine: entryGate
          with: { green: design.triage, reviewBase: "" }
        review-gate:
          machine: entryGate
          with: { green: build.review.reviewing, reviewBase: "<%= it.vars.reviewBase %>" }
        design:
          machine: designPlan
          with: { planned: architecture.author }
        architecture:
          machine: archPlan
          with: { planned: packages.picking }
        packages:
          machine: packageLoop
          with: { built: build.review.reviewing }
        build:
          machine: buildTail
          with: { replan: re-unwind, done: done }
        re-unwind:
          actor: check
          label: Setting the review's edits aside
          script: ./scripts/re-unwind.sh
          file: <%= it.vars.reviewFile %>
          requireRevert: true
          on:
            "* **": design.triage
            "C": design.triage
        done:
          label: Done
          commit: ./messages/commit.md
        fix-precheck:
          actor: check
          label: Looking for failing tests
          script: ./scripts/entry-check.sh
          entry: true
          on:
            "A <%= it.vars.feedbackFile %>": build.fix
            "M <%= it.vars.feedbackFile %>": build.fix
            "D <%= it.vars.feedbackFile %>": idle
            "C": idle
        quick:
          machine: quickLane
          with: { done: done }

    entryGate:
      params: [green, reviewBase]
      entry: check
      states:
        check:
          actor: check
          label: Testing the baseline
          script: ./scripts/entry-check.sh
          entry: true
          reviewBase: $reviewBase
          on:
            "A <%= it.vars.feedbackFile %>": blocked
            "M <%= it.vars.feedbackFile %>": blocked
            "D <%= it.vars.feedbackFile %>": $green
            "C": $green
            # What a green suite leaves in the tree matches nothing. The cure, ignoring it, has to.
            "* **/.gitignore": $green
        blocked:
          actor: human
          label: The baseline is red
          message: ./messages/blocked.md
          file: <%= it.vars.feedbackFile %>
          on:
            "* **":
              to: check
              action: Repair
              describe: Mend the code, or set `vars.testCommand` in `.gtdrc`. These edits are kept.
            "C":
              to: check
              action: Run again
              describe: Change nothing, if the cause was outside the repository.

    designPlan:
      params: [planned]
      model: <%= it.vars.plannerModel %>
      entry: triage
      states:
        triage:
          actor: agent
          label: Working out the requirements
          prompt: ./prompts/triage.md
          file: <%= it.vars.requirementsFile %>
          mode: qa
          requireProgress: true
          on:
            "* **": gate.check
        gate:
          machine: questionGate
          with: { document: "<%= it.vars.requirementsFile %>", answered: triage, settled: $planned }

    archPlan:
      params: [planned]
      model: <%= it.vars.plannerModel %>
      entry: author
      states:
        author:
          actor: agent
          label: Designing the solution
          prompt: ./prompts/architecture.md
          file: <%= it.vars.architectureFile %>
          mode: qa
          on:
            "* **": gate.check
        gate:
          machine: questionGate
          with: { document: "<%= it.vars.architectureFile %>", answered: author, settled: decompose }
        decompose:
          actor: agent
          label: Writing the packages
          prompt: ./prompts/decompose.md
          on:
            "* <%= it.vars.packagesDir %>/**": $planned

    questionGate:
      params: [document, answered, settled]
      entry: check
      states:
        check:
          actor: check
          label: Looking for open questions
          script: ./scripts/questions.sh
          file: $document
          on:
            "A <%= it.vars.questionsFile %>": answer
            "M <%= it.vars.questionsFile %>": answer
            "D <%= it.vars.questionsFile %>": $settled
            "C": $settled
        answer:
          actor: human
          label: Waiting for your answers
          message: ./messages/answer.md
          file: $document
          mode: qa
          answerGate: true
          on:
            "* **":
              to: $answered
              action: Answer
              describe: Tick one option, as `[x]`, under each question. For your own, replace `_your answer_` and tick that.

    packageLoop:
      params: [built]
      entry: picking
      states:
        picking:
          actor: check
          label: Picking the next package
          script: ./scripts/picking.sh
          on:
            "D <%= it.vars.nextFile %>": $built
            "* <%= it.vars.nextFile %>": item.building
            "C": $built
        item:
          machine: packageItem
          with: { closed: picking }

    packageItem:
      params: [closed]
      model: <%= it.vars.coderModel %>
      entry: building
      states:
        building:
          actor: agent
          label: Building the package
          prompt: ./prompts/building.md
          on:
            "A <%= it.vars.satisfiedFile %>": health.check
            "M <%= it.vars.satisfiedFile %>": health.check
            "* **": health.check
        health:
          machine: healthGate
          with: { red: fix-suite, green: spec.review }
        fix-suite: &fix
          actor: agent
          label: Fixing the failing tests
          prompt: ./prompts/fix.md
          file: <%= it.vars.feedbackFile %>
          retry: { max: 3, per: machine, otherwise: health.escalate }
          on:
            "D tests/**": health.tests-removed
            "D test/**": health.tests-removed
            "D **/__tests__/**": health.tests-removed
            "D **/test_*.py": health.tests-removed
            "D **/*_test.*": health.tests-removed
            "D **/*.test.*": health.tests-removed
            "D **/*.spec.*": health.tests-removed
            "* **": health.check
            "C": health.check
        spec:
          machine: specReview
          with: { rejected: fix-spec, approved: closing }
        fix-spec:
          actor: agent
          label: Closing the gaps in the package
          prompt: ./prompts/fix-spec.md
          file: <%= it.vars.specFeedbackFile %>
          retry: { max: 3, per: machine, otherwise: spec-disputed }
          on:
            "* **": health.check
        spec-disputed:
          actor: human
          label: The package still falls short
          message: ./messages/spec-disputed.md
          file: <%= it.vars.specFeedbackFile %>
          on:
            "C":
              to: closing
              action: Accept as it is
              describe: Change nothing.
            "* **":
              to: health.check
              action: Settle it
              describe: Mend the code or the package's criteria; both are checked again.
        closing:
          actor: check
          label: Closing the package
          script: ./scripts/closing.sh
          drains: <%= it.vars.packagesDir %>
          on:
            "* **": $closed

    healthGate:
      params: [red, green]
      entry: check
      states:
        check:
          actor: check
          label: Running the tests
          script: ./scripts/health-check.sh
          on:
            "A <%= it.vars.feedbackFile %>": $red
            "M <%= it.vars.feedbackFile %>": $red
            "* **": $green
            "C": $green
        escalate:
          actor: human
          label: The tests still fail
          message: ./messages/escalate.md
          file: <%= it.vars.feedbackFile %>
          on:
            "* **":
              to: check
              action: Repair
              describe: Mend the code or the tests yourself.
            "C":
              to: check
              action: Try again
              describe: Change nothing, and the agent gets three more tries.
        tests-removed:
          actor: human
          label: A fix deleted tests
          message: ./messages/tests-removed.md
          file: <%= it.vars.feedbackFile %>
          on:
            "* **":
              to: check
              action: Bring them back
              describe: Restore the tests that should stay.
            "C":
              to: check
              action: Accept the deletion
              describe: Change nothing.

    specReview:
      params: [rejected, approved]
      model: <%= it.vars.plannerModel %>
      entry: review
      states:
        review:
          actor: agent
          label: Checking the package against its criteria
          prompt: ./prompts/spec-review.md
          forbidCodeChange: true
          on:
            "A <%= it.vars.specFeedbackFile %>": $rejected
            "M <%= it.vars.specFeedbackFile %>": $rejected
            "D <%= it.vars.specFeedbackFile %>": $approved
            "C": $approved

    buildTail:
      params: [replan, done]
      model: <%= it.vars.coderModel %>
      entry: fix
      states:
        fix: *fix
        health:
          machine: healthGate
          with: { red: fix, green: review.reviewing }
        review:
          machine: humanReview
          with: { replan: $replan, approved: squashing }
        squashing:
          actor: agent
          label: Writing the commit message
          prompt: ./prompts/squashing.md
          file: <%= it.vars.commitMsgFile %>
          on:
            "A <%= it.vars.commitMsgFile %>": $done
            "M <%= it.vars.commitMsgFile %>": $done

    humanReview:
      params: [replan, approved]
      model: <%= it.vars.plannerModel %>
      entry: reviewing
      states:
        reviewing:
          actor: agent
          label: Preparing your review
          prompt: ./prompts/reviewing.md
          file: <%= it.vars.reviewFile %>
          mode: review
          forbidCodeChange: true
          on:
            "A <%= it.vars.reviewFile %>": await-review
            "M <%= it.vars.reviewFile %>": await-review
        await-review: &await-review
          actor: human
          label: Waiting for your review
          message: ./messages/await-review.md
          file: <%= it.vars.reviewFile %>
          mode: review
          reviewWindow: true
          on:
            "* **":
              to: deciding
              action: Sign off or comment
              describe: Tick every box, as `[x]`, to sign off. To ask for a change, write a note there or edit the code.
        deciding:
          actor: check
          label: Reading your verdict
          script: ./scripts/deciding.sh
          file: <%= it.vars.reviewFile %>
          mode: review
          reviewBase: true
          on:
            "A <%= it.vars.reviewRawFile %>": collecting
            "M <%= it.vars.reviewRawFile %>": collecting
            "D <%= it.vars.reviewFile %>": $approved
        collecting:
          actor: agent
          label: Collecting your comments
          prompt: ./prompts/collecting.md
          file: <%= it.vars.requirementsFile %>
          mode: qa
          forbidCodeChange: true
          requireFollowUp: true
          on:
            "A <%= it.vars.requirementsFile %>": $replan
            "M <%= it.vars.requirementsFile %>": $replan
            "D <%= it.vars.reviewRawFile %>": $approved

    quickLane:
      params: [done]
      model: <%= it.vars.coderModel %>
      entry: building
      states:
        building:
          actor: agent
          label: Making the change
          prompt: ./prompts/quick-building.md
          file: <%= it.vars.commitMsgFile %>
          entry: true
          on:
            "* **": health.check
            "C": health.check
        health:
          machine: healthGate
          with: { red: fix, green: listing }
        fix: *fix
        listing:
          actor: check
          label: Preparing your review
          script: ./scripts/quick-listing.sh
          on:
            "A <%= it.vars.reviewFile %>": await-review
            "M <%= it.vars.reviewFile %>": await-review
            "* **": wording
            "C": wording
        wording:
          actor: agent
          label: Writing the commit message
          prompt: ./prompts/squashing.md
          file: <%= it.vars.commitMsgFile %>
          forbidCodeChange: true
          retry: { max: 3, per: machine, otherwise: unworded }
          on:
            "A <%= it.vars.commitMsgFile %>": listing
            "M <%= it.vars.commitMsgFile %>": listing
        unworded:
          actor: human
          label: The commit message is missing
          message: ./messages/unworded.md
          file: <%= it.vars.commitMsgFile %>
          on:
            "* **":
              to: health.check
              action: Write it
              describe: Put the message in that file.
        await-review: *await-review
        deciding:
          actor: check
          label: Reading your verdict
          script: ./scripts/quick-deciding.sh
          file: <%= it.vars.reviewFile %>
          reviewBase: true
          on:
            "A <%= it.vars.reviewRawFile %>": building
            "M <%= it.vars.reviewRawFile %>": building
            # So narrow that no edit made since the review can enter the squash.
            "M <%= it.vars.commitMsgFile %>": $done
            "D <%= it.vars.reviewFile %>": health.check
