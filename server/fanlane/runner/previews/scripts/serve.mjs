// Starts the app, and finds where it answers. It runs in the app's sandbox.
// Arguments: the shell command, a page to ask for, and the seconds to wait.
// It prints one line of JSON, {origin} or {problem}, and passes the app's output on to stderr for as long as that lives.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";

/** How long a server that has no page is left waiting, in case it is only the API of one that starts later. */
const GRACE = 5000;
const [command, page, seconds] = process.argv.slice(2);

function listening() {
  const ports = new Set();
  for (const table of ["tcp", "tcp6"]) {
    try {
      const rows = readFileSync(`/proc/net/${table}`, "utf8").matchAll(/^ *\d+: \w+:(\w+) \w+:\w+ 0A /gm);
      for (const [, port] of rows) ports.add(parseInt(port, 16));
    } catch {
      // The kernel has no IPv6.
    }
  }
  return ports;
}

async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Null if nothing there speaks HTTP. A first page may be compiled on request, so this has no limit of its own. */
function ask(host, port) {
  const { pathname, search } = new URL(`http://localhost${page}`);
  const headers = { host: `localhost:${port}`, accept: "text/html" };
  return new Promise((resolve) => {
    const request = http.get({ host, port, path: pathname + search, headers, agent: new http.Agent() }, (response) => {
      const status = response.statusCode;
      const isHtml = /html/.test(response.headers["content-type"] ?? "");
      resolve({ isPage: status < 400 && (isHtml || status >= 300), isHtml });
      response.destroy();
    });
    request.on("error", () => resolve(null));
  });
}

async function find() {
  const given = await freePort();
  const taken = listening(); // These are the sandbox's ways out.
  let printed = "";
  let ending = null;
  // Its stdin stays open: Vite and others stop when that ends.
  const app = spawn("sh", ["-c", command], { env: { ...process.env, PORT: String(given) } });
  for (const stream of [app.stdout, app.stderr]) {
    stream.on("data", (piece) => (printed = printed.length < 1e5 ? printed + piece : printed));
    stream.pipe(process.stderr, { end: false });
  }
  app.on("exit", (status, signal) => {
    const how = signal ? `was ended by ${signal}` : `exited with status ${status}`;
    // One that succeeds may have left a server in the background.
    ending = { how, until: Date.now() + (status === 0 ? GRACE : 200) };
  });

  const answers = new Map();
  const asking = new Set();
  const deadline = Date.now() + 1000 * seconds;
  let firstAnswer = Infinity;
  for (; ; await sleep(100)) {
    const addresses = stripVTControlCharacters(printed).matchAll(
      /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\]):(\d{2,5})\b/g,
    );
    const named = [...addresses].map(([, port]) => Number(port)).filter((port) => port < 65536);
    const open = [...listening()].filter((port) => !taken.has(port));
    const ports = [...new Set([...named, given, ...open])].filter((port) => !taken.has(port));
    for (const port of ports.filter((port) => !asking.has(port) && !answers.has(port))) {
      asking.add(port);
      (async () => {
        const answer = (await ask("127.0.0.1", port)) ?? (await ask("::1", port));
        if (answer) answers.set(port, answer);
        setTimeout(() => asking.delete(port), 100);
      })();
    }
    const answering = ports.filter((port) => answers.has(port));
    if (answering.length) firstAnswer = Math.min(firstAnswer, Date.now());
    const isLate = Date.now() > deadline;
    let port = answering.find((port) => answers.get(port).isPage);
    // A port that is open and has not answered yet may be compiling the page.
    const patience = open.every((port) => answers.has(port)) ? GRACE : 4 * GRACE;
    if (isLate || Date.now() > firstAnswer + patience) {
      port ??= answering.find((port) => answers.get(port).isHtml) ?? answering[0];
    }
    if (port) return { origin: `http://localhost:${port}` };
    if (ending && !open.length && Date.now() > ending.until) return { problem: `its command ${ending.how}` };
    if (isLate && open.length) {
      return {
        problem: `it listened on port ${open.join(", ")}, but gave no answer in plain HTTP within ${seconds} s`,
      };
    }
    if (isLate) return { problem: `it listened on no port within ${seconds} s` };
  }
}

console.log(JSON.stringify(await find()));
