# Uses every section of the format.
name: full
description: Everything at once
model:
  provider: anthropic
  name: sonnet
instructions:
  file: instructions.md
response_format: answer.json
embedding_provider: {provider: openai, name: text-embedding-3-small, api_key: "${EMBED_KEY}"}

tools:
  - name: add
    type: function
    file: tools.py
    function: add
    read_only: true
  - name: ping
    type: command
    description: Ping a host
    command: ping
    args: [-c1, "{{host}}"]
    parameters:
      host: {type: string}
  - name: summarize
    type: prompt
    description: Summarize
    template: "Summarize: {{text}}"
    parameters: {text: string}
    model: {name: haiku}
  - name: files
    type: mcp
    description: Files
    command: npx
    args: [-y, server, ./docs, "postgres://u:hunter2hunter2@db/y"]
    env: {API_TOKEN: written-out-token-1}
  - name: docs
    type: hierarchical_document
    description: The documents
    source: docs
    database: {provider: postgres, connection_string: "postgres://u:hunter2hunter2@db/x", schema: kb}
    top_k: 7
  - name: network
    type: netbox
    sample: true
tool_filtering: {enabled: true, always_include: [add]}
actions:
  - {label: Add, tool: add, input: {a: 1, b: 2}, group: Sums, question: What is 1 + 2?}

claude:
  permission_mode: acceptEdits
  max_turns: 9
  max_budget_usd: 0.5
  fallback_model: haiku
  effort: high
  extended_thinking: {enabled: true}
  web_search: true
  bash: {enabled: true, excluded_commands: [rm, git push]}
  file_system: {read: true}
  disallowed_tools: [mcp__holodeck_tools__ping]
  subagents: {max_parallel: 2}
  agents:
    reader: {description: Reads, prompt: Read closely., tools: [Read, add], model: haiku}
permissions:
  allow: [Bash(go test *)]
  ask: [summarize]
hooks:
  PreToolUse:
    - matcher: Bash
      hooks: [{type: command, command: "${CLAUDE_PROJECT_DIR}/guard", timeout: 5}]
skills: [skills]

evaluations:
  model: {provider: anthropic, name: opus}
  metrics:
    - {type: geval, name: Tone, criteria: Is it kind?, threshold: 0.7}
test_cases:
  - input: What is 1 + 2?
    ground_truth: 3
    expected_tools: [docs, {name: add, args: {a: 1, b: {regex: \d}}, count: 2}]
    evaluations: [{metric: numeric}]
  - turns:
      - input: Hello
        files: [{path: docs/a.md, type: text}]
execution: {llm_timeout: 30}
observability:
  enabled: true
  exporters:
    otlp: {headers: {Authorization: Bearer written-out-token-2}}
