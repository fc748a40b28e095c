// Drives the sample server with the official TypeScript client. Give it a URL or a program.
import assert from "node:assert/strict";
import process from "node:process";
import { URL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const target = process.argv.at(-1);

async function connect(capabilities) {
  const client = new Client({ name: "peer", version: "1" }, { capabilities });
  await client.connect(
    target.startsWith("http")
      ? new StreamableHTTPClientTransport(new URL(target))
      : new StdioClientTransport({ command: target, env: { MCPTOOL_ROLE: "server" } }),
  );
  return client;
}

const text = async (client, name, args) => (await client.callTool({ name, arguments: args })).content[0].text;

const client = await connect({ elicitation: { form: {} } });
assert.equal(client.getInstructions(), "Echo when asked.");

const tools = new Map((await client.listTools()).tools.map((tool) => [tool.name, tool]));
assert.equal(tools.get("echo").annotations.readOnlyHint, true);
assert.equal(tools.get("rename").annotations.readOnlyHint, false);
assert.ok(!tools.has("count_racks"));
assert.match(await text(client, "ToolSearch", { query: "racks" }), /count_racks/);
assert.equal(await text(client, "CallTool", { name: "count_racks" }), "42");

assert.equal(await text(client, "echo", { text: "héllo" }), "héllo");
assert.equal((await client.callTool({ name: "echo", arguments: { text: 1 } })).isError, true);
assert.equal((await client.callTool({ name: "fail" })).isError, true);
await assert.rejects(client.callTool({ name: "missing" }), /unknown tool/);

const cancel = new globalThis.AbortController();
const onprogress = (progress) => cancel.abort(progress.message);
await assert.rejects(client.callTool({ name: "hang" }, undefined, { onprogress, signal: cancel.signal }), /hanging/);

for (const [answer, want] of [
  [{ action: "accept", content: { approve: true } }, /^true/],
  [{ action: "accept", content: { approve: false } }, /^false/],
  [{ action: "accept" }, /^false/],
  [{ action: "decline" }, /^false/],
]) {
  client.setRequestHandler(ElicitRequestSchema, (request) => {
    assert.match(request.params.message, /update sw1/);
    return answer;
  });
  assert.match(await text(client, "rename"), want);
}
await client.close();

const plain = await connect({});
assert.match(await text(plain, "rename"), /^false .*no elicitation/);
await plain.close();
