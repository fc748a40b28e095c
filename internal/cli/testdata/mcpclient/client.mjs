// Drives `ferrule netbox mcp` with the official TypeScript client.
// Usage: node client.mjs stdio PROGRAM, or node client.mjs http URL TOKEN.
import assert from 'node:assert/strict'
import console from 'node:console'
import { createRequire } from 'node:module'
import process from 'node:process'
import { URL } from 'node:url'

const load = createRequire(`${process.env.FERRULE_MCP_PEERS}/`)
const { Client } = load('@modelcontextprotocol/sdk/client/index.js')
const { StdioClientTransport } = load('@modelcontextprotocol/sdk/client/stdio.js')
const { StreamableHTTPClientTransport } = load('@modelcontextprotocol/sdk/client/streamableHttp.js')

const [kind, target, token] = process.argv.slice(2)
const client = new Client({ name: 'test', version: '1' })
await client.connect(
  kind === 'stdio'
    ? new StdioClientTransport({ command: target, args: ['netbox', 'mcp'], env: process.env })
    : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
)

async function call(name, args, fails = false) {
  const result = await client.callTool({ name, arguments: args })
  const texts = result.content.map((block) => block.text)
  assert.equal(Boolean(result.isError), fails, texts.join('\n'))
  return texts
}

const { tools } = await client.listTools()
assert.ok(tools.every((tool) => tool.annotations.readOnlyHint))
const bytes = JSON.stringify(tools).length
assert.ok(bytes < 14700, `the list is ${bytes} bytes`)

const page = JSON.parse((await call('netbox_get_objects', { object_type: 'dcim.interface', filters: {}, fields: ['id', 'name'] }))[0])
assert.deepEqual(Object.keys(page), ['count', 'next', 'previous', 'results'])
const [one] = await call('netbox_get_object_by_id', { object_type: 'dcim.interface', object_id: page.results[0].id })
assert.equal(JSON.parse(one).name, page.results[0].name)
assert.ok(JSON.parse((await call('netbox_get_changelogs', { filters: {} }))[0]).count > 0)
assert.match((await call('netbox_get_objects', { object_type: 'dcim.device', filters: { name__icontains: 'a' } }, true))[0], /use name__ic/)

assert.match((await call('netbox_sql', { query: 'SELECT id FROM interfaces' }))[1], new RegExp(`all ${page.count} rows`))
assert.match((await call('netbox_page', { result: 1, offset: page.count - 1 }))[0], /the last/)

assert.match((await call('ToolSearch', { query: 'list sites' }))[0], /netbox_dcim_sites_list/)
assert.match((await call('CallTool', { name: 'netbox_dcim_sites_list', arguments: { name__ic: 'alb' } }))[0], /Albany/)

console.log(`${kind}: ${tools.length} tools in ${bytes} bytes`)
await client.close()
