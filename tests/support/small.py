"""A workflow just big enough to have every kind of state, for tests of the engine itself."""

SMALL = """
workflow:
  vars: {greeting: hello, base: ""}
  entry: {default: main}
  machines:
    main:
      entry: idle
      model: quick
      states:
        idle:
          actor: human
          message: <%= it.vars.greeting %>
          file: .gtd/TODO.md
          on: {"* **": work.building}
        work: {machine: builder, with: {then: writing}}
        probe:
          actor: check
          entry: true
          script: "true"
          on: {"A .gtd/RED.md": work.building, C: idle}
        audit:
          actor: check
          entry: true
          reviewBase: <%= it.vars.base %>
          script: "true"
          on: {C: writing}
        writing:
          actor: agent
          prompt: Write the review from <%= it.reviewBase %>.
          file: .gtd/REVIEW.md
          mode: review
          forbidCodeChange: true
          on: {"* .gtd/REVIEW.md": gate}
        gate:
          actor: human
          message: Review it.
          file: .gtd/REVIEW.md
          mode: review
          reviewWindow: true
          on:
            "* **": {to: deciding, action: Decide, describe: Hand in the review.}
        deciding:
          actor: check
          reviewBase: true
          script: "# comment: <%= it.reviewHasComment %>"
          on: {"D .gtd/REVIEW.md": squashing, "A .gtd/AGAIN.md": work.building}
        squashing:
          actor: agent
          prompt: Write the message.
          file: MESSAGE.md
          on: {"* MESSAGE.md": done}
        done:
          commit: |
            <%= it.read("MESSAGE.md") %>
            <% for row in it.processCostByModel %>
            <%= row.model %>: <%= row.cost %>
            <% endfor %>
    builder:
      entry: building
      model: coder
      states:
        building:
          actor: agent
          label: Building
          prompt: Build it.
          retry: {max: 3, otherwise: stuck}
          on: {"* **": checking}
        checking:
          actor: check
          script: "true"
          on: {"* .gtd/RED.md": building, C: $then}
        stuck:
          actor: human
          message: Help.
          on: {"* **": checking}
"""

REVIEW = "# Review: abc1234\n\n<!-- base: abc1234 -->\n\n## The change\n\n- [ ] ./b.txt#1 — new\n"
TICKED = REVIEW.replace("[ ]", "[x]")

_MOVES = {
    "idle": {".gtd/TODO.md": "Add b.\n"},
    "work.building": {"b.txt": "b\n", "a.txt": "a, edited\n"},
    "work.checking": {},
    "writing": {".gtd/REVIEW.md": REVIEW},
    "gate": {".gtd/REVIEW.md": TICKED},
    "deciding": {".gtd/REVIEW.md": None},
}


def play(repo, until):
    """Make the ordinary move at each state until the process rests at `until`, and return its tip."""
    while (position := repo.engine.status().position).state != until:
        repo.land(_MOVES[position.state])
    return position.tip
