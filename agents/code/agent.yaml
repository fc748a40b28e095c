name: code
description: Reads, changes and tests the code in the current folder.

model:
  provider: anthropic
  name: opus

instructions:
  file: instructions.md

claude:
  max_turns: 200
  # Offered, not approved: changes and commands that are not read-only still ask.
  tools: [Read, Write, Edit, Glob, Grep, Bash, TodoWrite]

permissions:
  ask: ["Read(.env)"]
