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
      **/test/** **/tests/** **/Tests/** **/*.Tests/** **/*.Test/** **/__tests__/** **/__mocks__/** **/__snapshots__/**
      **/__fixtures__/** **/testdata/** **/src/*Test/** spec/** testing/** e2e/** fixtures/** **/spec/fixtures/**
      **/spec/support/** **/test_*.py **/tests.py **/test.py **/conftest.py **/*_test.* **/*_tests.* **/*_spec.rb
      **/*.test.* **/*.spec.* **/test.js **/test.mjs **/test.ts **/tests.rs **/*.snap **/*.bats **/spec_helper.rb
      **/rails_helper.rb **/pytest.ini **/.pytest.ini **/pytest.toml **/tox.ini **/noxfile.py **/.coveragerc
      **/jest.config.* **/jest.setup.* **/vitest.config.* **/vitest.setup.* **/vitest.workspace.* **/vite.config.*
      **/.mocharc* **/.rspec **/phpunit.xml* **/nextest.toml **/*.runsettings **/Makefile **/makefile **/GNUmakefile
      **/Rakefile **/justfile
      **/run*tests* **/test.sh scripts/test **/.npmrc **/.cargo/config.toml **/.pytest.toml t/** **/*.golden
      **/*.expected **/*.approved.*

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
    asking: ./partials/asking.md
    blocked: ./partials/blocked.md
    choices: ./partials/choices.md
    context: ./partials/context.md
    conventions: ./partials/conventions.md
    evidence: ./partials/evidence.md
    guide: ./partials/guide.md
    package: ./partials/package.md
    planning: ./partials/planning.md
    replying: ./partials/replying.md
    rules: ./partials/rules.md
    wording: ./partials/wording.md
    comment: ./partials/comment.sh
    listing: ./partials/listing.sh
    prelude: ./partials/prelude.sh
    retest: ./partials/retest.sh
    revert: ./partials/revert.sh
    runner: ./partials/runner.sh
    suite: ./partials/suite.sh
    sweep: ./partials/sweep.sh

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
          # What has changed since the sign-off was read goes through the tests and back to the person.
          instead:
            it.changedSinceReview: build.review.health.check
            it.hasUnheardNote: build.review.health.check
            it.hasRun and not it.tested: build.review.health.check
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
          requireProgress: if not it.changed(it.vars.architectureFile)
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
          instead:
            it.justWrote("design.triage", it.vars.architectureFile) and not it.exists(it.vars.requirementsFile): gate.check
          on:
            "* **": gate.check
        gate:
          machine: questionGate
          with: { document: "<%= it.vars.architectureFile %>", answered: author, settled: decompose }
        await-approval:
          actor: human
          label: Waiting for your approval of the plan
          message: ./messages/await-approval.md
          file: <%= it.vars.architectureFile %>
          on:
            "C":
              to: decompose
              action: Approve
              describe: Change nothing.
            "* **":
              to: author
              action: Revise
              describe: Write your remarks into the plan.
        decompose:
          actor: agent
          label: Writing the packages
          prompt: ./prompts/decompose.md
          instead:
            it.actor != "human" and it.vars.approvePlan | lower not in ["", "false", "no", "off", "0"]: await-approval
            it.packagesIn(it.vars.architectureFile): splitting
          on:
            "* <%= it.vars.packagesDir %>/**": $planned
        splitting:
          actor: check
          label: Splitting the plan into packages
          script: ./scripts/splitting.sh
          file: <%= it.vars.architectureFile %>
          on:
            "* <%= it.vars.packagesDir %>/**": $planned
            "C": $planned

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
            # Left by a landing that had completed the guide when it was cut short.
            "M <%= it.vars.reviewFile %>": $built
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
            "A <%= it.vars.blockedFile %>": help
            "M <%= it.vars.blockedFile %>": help
            "A <%= it.vars.satisfiedFile %>": health.check
            "M <%= it.vars.satisfiedFile %>": health.check
            "* **": health.check
        help:
          machine: helpGate
          with: { back: building }
        health:
          machine: healthGate
          with: { red: fix-suite, green: spec.review }
        fix-suite: &fix
          actor: agent
          label: Fixing the failing tests
          prompt: ./prompts/fix.md
          file: <%= it.vars.feedbackFile %>
          retry: { max: 3, per: machine, otherwise: health.escalate }
          fix: true
          keepTests: true
          on:
            "A <%= it.vars.blockedFile %>": fix-help
            "M <%= it.vars.blockedFile %>": fix-help
            "* **": health.check
            "C": health.check
        fix-help:
          machine: helpGate
          with: { back: fix-suite }
        spec:
          machine: specReview
          with: { rejected: fix-spec, approved: closing }
        fix-spec:
          actor: agent
          label: Closing the gaps in the package
          prompt: ./prompts/fix-spec.md
          file: <%= it.vars.specFeedbackFile %>
          retry: { max: 3, per: machine, otherwise: spec-disputed }
          fix: true
          keepTests: true
          on:
            "A <%= it.vars.blockedFile %>": fix-spec-help
            "M <%= it.vars.blockedFile %>": fix-spec-help
            "* **": health.check
        fix-spec-help:
          machine: helpGate
          with: { back: fix-spec }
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
          instead:
            it.removesTests: tests-removed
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

    helpGate:
      params: [back]
      entry: blocked
      states:
        blocked:
          actor: human
          label: The agent needs your help
          message: ./messages/help.md
          file: <%= it.vars.blockedFile %>
          helpGate: true
          on:
            "* **":
              to: $back
              action: Reply
              describe: Write your reply in that file, leave a note, or mend the cause yourself.
            "C":
              to: $back
              action: Go on
              describe: Change nothing, if you have dealt with it outside the repository.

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
            "* <%= it.vars.reviewFile %>": $approved
            "* <%= it.vars.commitMsgFile %>": $approved
            "C": $approved

    buildTail:
      params: [replan, done]
      model: <%= it.vars.coderModel %>
      entry: fix
      states:
        fix: *fix
        fix-help:
          machine: helpGate
          with: { back: fix }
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
          ignoresNotes: true
          instead:
            it.written(it.vars.commitMsgFile): $done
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
          ignoresNotes: true
          instead:
            it.justWrote("packages.item.spec.review", it.vars.reviewFile): await-review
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
          completeGuide: true
          on:
            "* **":
              to: deciding
              action: Sign off or comment
              describe: Tick every box, as `[x]`, to sign off. To ask for a change, write a note there or edit the code.
        deciding:
          actor: check
          label: Closing the review
          script: ./scripts/deciding.sh
          file: <%= it.vars.reviewFile %>
          mode: review
          reviewBase: true
          on:
            "A <%= it.vars.reviewRawFile %>": collecting
            "M <%= it.vars.reviewRawFile %>": collecting
            "A <%= it.vars.feedbackFile %>": fix
            "M <%= it.vars.feedbackFile %>": fix
            "D <%= it.vars.reviewFile %>": $approved
        collecting:
          actor: agent
          label: Working on your comments
          prompt: ./prompts/collecting.md
          file: <%= it.vars.requirementsFile %>
          mode: qa
          forbidCodeChange: if it.changed(it.vars.requirementsFile)
          keepTests: true
          on:
            "A <%= it.vars.requirementsFile %>": $replan
            "M <%= it.vars.requirementsFile %>": $replan
            "A <%= it.vars.blockedFile %>": help
            "M <%= it.vars.blockedFile %>": help
            "* **": health.check
            "C": health.check
        help:
          machine: helpGate
          with: { back: collecting }
        health:
          machine: healthGate
          with: { red: fix, green: listing }
        fix: *fix
        fix-help:
          machine: helpGate
          with: { back: fix }
        listing:
          actor: check
          label: Preparing your review
          script: ./scripts/listing.sh
          on:
            "A <%= it.vars.reviewFile %>": await-review
            "M <%= it.vars.reviewFile %>": await-review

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
            "A <%= it.vars.blockedFile %>": help
            "M <%= it.vars.blockedFile %>": help
            "* **": health.check
            "C": health.check
        help:
          machine: helpGate
          with: { back: building }
        health:
          machine: healthGate
          with: { red: fix, green: listing }
        fix:
          <<: *fix
          instead:
            it.redAtStart: red-at-start
        fix-help:
          machine: helpGate
          with: { back: fix }
        red-at-start:
          actor: human
          label: The tests failed before the change too
          message: ./messages/red-at-start.md
          file: <%= it.vars.feedbackFile %>
          on:
            "* **":
              to: health.check
              action: Repair
              describe: Mend the cause, or set `vars.testCommand` in `.gtdrc`.
            "C":
              # Not straight to the fix: the cause may have been mended outside the repository.
              to: health.check
              action: Go on
              describe: Change nothing. The tests run again, and if they still fail the agent is asked to fix them.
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
          ignoresNotes: true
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
          label: Closing the review
          script: ./scripts/quick-deciding.sh
          file: <%= it.vars.reviewFile %>
          reviewBase: true
          on:
            "A <%= it.vars.reviewRawFile %>": building
            "M <%= it.vars.reviewRawFile %>": building
            "A <%= it.vars.feedbackFile %>": fix
            "M <%= it.vars.feedbackFile %>": fix
            # So narrow that no edit made since the review can enter the squash.
            "M <%= it.vars.commitMsgFile %>": $done
            "D <%= it.vars.reviewFile %>": health.check
