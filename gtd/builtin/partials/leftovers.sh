# What a review may find lying about: all that the workflow steers by, but the review and the commit message.
leftovers=(
  <%= it.vars.todoFile | quote %>
  <%= it.vars.requirementsFile | quote %>
  <%= it.vars.architectureFile | quote %>
  <%= it.vars.questionsFile | quote %>
  <%= it.vars.packagesDir | quote %>
  <%= it.vars.nextFile | quote %>
  <%= it.vars.satisfiedFile | quote %>
  <%= it.vars.reviewRawFile | quote %>
  <%= it.vars.feedbackFile | quote %>
  <%= it.vars.specFeedbackFile | quote %>
)
