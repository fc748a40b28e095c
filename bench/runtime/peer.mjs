// The Claude Agent SDK in its fastest set-up: its own system prompt, no built-in
// tools, one in-process tool, the core entry point, --bare and no transcript.
import { once } from 'node:events'
import process from 'node:process'
import { createSdkMcpServer, query, tool } from '@anthropic-ai/claude-agent-sdk/core'
import { z } from 'zod'

function options() {
  const echo = tool('echo', 'Repeat text.', { text: z.string() }, async ({ text }) => ({
    content: [{ type: 'text', text: `echoed ${text}` }],
  }))
  return {
    model: 'claude-opus-5-5',
    systemPrompt: 'Be brief.',
    tools: [],
    mcpServers: { bench: createSdkMcpServer({ name: 'bench', tools: [echo], alwaysLoad: true }) },
    allowedTools: ['mcp__bench__echo'],
    settingSources: [],
    persistSession: false,
    includePartialMessages: true,
    extraArgs: { bare: null },
  }
}

// Reads up to the result without ending the query, so that a session stays open.
async function answer(messages) {
  for (;;) {
    const { value } = await messages.next()
    if (value.type === 'result') return value.result
  }
}

const sessions = Number(process.argv[2] ?? 0)
if (sessions === 0) {
  const messages = query({ prompt: 'Go.', options: options() })
  process.stdout.write(`${await answer(messages)}\n`)
  await messages.return()
} else {
  const released = once(process.stdin.resume(), 'end')
  const prompt = async function* () {
    yield { type: 'user', message: { role: 'user', content: 'Go.' }, parent_tool_use_id: null }
    await released
  }
  const open = Array.from({ length: sessions }, () => query({ prompt: prompt(), options: options() }))
  await Promise.all(open.map(answer))
  process.stdout.write('ready\n')
  await released
  open.forEach((session) => session.close())
}
