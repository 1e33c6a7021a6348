// An MCP server on stdio, which runs the project's dev servers on the loopback that the lane's browser has.
// A lane has no MCP library, and this needs only three of the protocol's methods.
const { spawn } = require("child_process");
const net = require("net");
const readline = require("readline");
const { setTimeout: sleep } = require("timers/promises");
const { stripVTControlCharacters } = require("util");

const WAIT_MS = 120_000;
const KEPT_CHARACTERS = 8000;
const PORT = { type: "integer", minimum: 1, maximum: 65535, description: "The port on which it listens." };
const COMMAND = { type: "string", description: "A shell command, run in the project. Such as: npm run dev" };

const servers = new Map();

const accepts = (host, port) =>
  new Promise((resolve) => {
    const socket = net.connect(port, host, () => resolve(socket.destroy() && true));
    socket.on("error", () => resolve(false));
  });
const listens = async (port) => (await accepts("127.0.0.1", port)) || accepts("::1", port);

async function stop(port) {
  const old = servers.get(port);
  if (!old) return;
  try {
    process.kill(-old.pid, "SIGKILL");
  } catch {
    return; // It has ended by itself.
  }
  for (let tries = 0; tries < 50 && (await listens(port)); tries++) await sleep(100);
}

async function start({ command, port }) {
  await stop(port);
  if (await listens(port)) throw new Error(`Port ${port} is in use. Choose another.`);
  const child = spawn("/bin/sh", ["-c", command], { cwd: process.argv[2], detached: true });
  const server = { pid: child.pid, output: "", failure: null };
  servers.set(port, server);
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => (server.output = (server.output + text).slice(-KEPT_CHARACTERS)));
  }
  child.on("error", (error) => (server.failure = error.message));
  child.on("close", (status, signal) => (server.failure = `It ended with ${signal ?? `status ${status}`}.`));
  const deadline = Date.now() + WAIT_MS;
  while (!(await listens(port))) {
    if (server.failure || Date.now() > deadline) throw new Error(`Nothing listens on ${port}. ${output({ port })}`);
    await sleep(100);
  }
  return `The browser can open http://localhost:${port}/ until your turn ends. ${output({ port })}`;
}

function output({ port }) {
  const server = servers.get(port);
  if (!server) throw new Error(`No server was started on port ${port}.`);
  return `${server.failure ?? "It is running."} It printed:\n${stripVTControlCharacters(server.output)}`;
}

const TOOLS = {
  start_server: {
    run: start,
    description:
      "Starts a server that the browser can reach, and waits until it listens. It replaces the one that you " +
      "started on that port. The browser cannot reach a server that a shell command starts.",
    properties: { command: COMMAND, port: PORT },
  },
  server_output: { run: output, description: "What a server has printed lately.", properties: { port: PORT } },
};

const METHODS = {
  ping: () => ({}),
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "fanlane-app", version: "1" },
  }),
  "tools/list": () => ({
    tools: Object.entries(TOOLS).map(([name, { description, properties }]) => ({
      name,
      description,
      inputSchema: { type: "object", properties, required: Object.keys(properties) },
    })),
  }),
  "tools/call": async (call) => {
    try {
      return { content: [{ type: "text", text: await TOOLS[call.name].run(call.arguments) }] };
    } catch (error) {
      return { content: [{ type: "text", text: error.message }], isError: true };
    }
  },
};

readline
  .createInterface(process.stdin)
  .on("close", process.exit)
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    const reply = METHODS[method]
      ? { result: await METHODS[method](params) }
      : { error: { code: -32601, message: `There is no method ${method}.` } };
    console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  });
