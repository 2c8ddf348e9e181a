<% include "sweep" %>

sweep <%= it.retainedBase | quote %>
<%- for role, path in it.steering | items if role not in ["review", "message", "reply"] %> <%= path | quote %><% endfor %>


# The landing fills it in.
write_guide() {
  write <%= it.vars.reviewFile | quote %> <%= it.guideDraft | quote %>
}
