name: netbox
description: Answers questions about a NetBox network exactly, through SQL.

model:
  provider: anthropic
  name: auto

instructions:
  file: instructions.md

tools:
  - name: netbox
    type: netbox
