write <%= it.vars.reviewRawFile | quote %> "# Review comments" "" \
  "The comments are what commit $current changed, in the code and in the review, "<%= it.file | quote %>.
