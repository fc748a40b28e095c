// Drives the server with the official AG-UI client, which checks every event,
// and prints the conversation as the client understood it.
import { createRequire } from "node:module";
import process from "node:process";

const [peer, url, token] = process.argv.slice(2);
const { HttpAgent } = createRequire(`${peer}/`)("@ag-ui/client");

const agent = new HttpAgent({ url, headers: { Authorization: `Bearer ${token}` } });
const errors = [];
for (const content of ["sites", "write", "more", "fail"]) {
  agent.addMessage({ id: content, role: "user", content });
  await agent.runAgent(
    { tools: [{ name: "paint", description: "", parameters: {} }] },
    { onRunErrorEvent: ({ event }) => void errors.push(event.message) },
  );
}
process.stdout.write(JSON.stringify({ messages: agent.messages, errors }));
