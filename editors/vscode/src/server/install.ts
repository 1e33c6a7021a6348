/** Installs the `fanlane` program from the wheel that this extension holds, with uv, which also gets it a Python. */

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import { messageOf } from "../actions/actions";
import { plain } from "../text";
import { find, isProgram, locate } from "./locate";

const UV_RELEASE = "https://github.com/astral-sh/uv/releases/download/0.14.0";
const INSTALLED = "installed server";

interface Installed {
  program: string;
  wheel: string;
}

interface Job {
  say: (line: string) => void;
  signal: AbortSignal;
}

export class Installer {
  private readonly bundle: string;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.bundle = context.asAbsolutePath("dist/server");
  }

  /** False if the user has cancelled it. */
  async install(): Promise<boolean> {
    if (process.platform === "win32") throw new Error("Fanlane runs in WSL 2. Open your project there, and try again.");
    const options = { location: vscode.ProgressLocation.Notification, title: "Installing fanlane", cancellable: true };
    return vscode.window.withProgress(options, async (progress, token) => {
      const stopping = new AbortController();
      token.onCancellationRequested(() => stopping.abort());
      const say = (line: string) => {
        this.log.info(line);
        progress.report({ message: plain(line) });
      };
      try {
        await this.installTool({ say, signal: stopping.signal });
      } catch (error) {
        if (token.isCancellationRequested) return false;
        throw error;
      }
      await this.context.globalState.update(INSTALLED, { program: locate(""), wheel: await this.digest() });
      return true;
    });
  }

  /** Whether another release of this extension installed that program. One that the user installed is theirs. */
  async isOutdated(program: string | undefined): Promise<boolean> {
    const installed = this.context.globalState.get<Installed>(INSTALLED);
    return installed !== undefined && installed.program === program && installed.wheel !== (await this.digest());
  }

  private async installTool(job: Job): Promise<void> {
    const uv = find("uv") ?? (await ownUv(this.context.globalStorageUri.fsPath, job));
    const pins = ["--python", ">=3.12", "--constraints", "constraints.txt", "--reinstall-package", "fanlane"];
    await run(uv, ["tool", "install", "--color", "never", ...pins, `./${await this.wheel()}`], this.bundle, job);
  }

  private async wheel(): Promise<string> {
    return (await readdir(this.bundle)).find((name) => name.endsWith(".whl")) ?? "fanlane.whl";
  }

  private async digest(): Promise<string> {
    const bytes = await readFile(join(this.bundle, await this.wheel()));
    return createHash("sha256").update(bytes).digest("hex");
  }
}

/** For a machine with no uv. `UV_DOWNLOAD_URL` names a mirror, as it does for uv's own installer. */
async function ownUv(storage: string, job: Job): Promise<string> {
  const uv = join(storage, "uv");
  if (isProgram(uv)) return uv;
  const processor = process.arch === "arm64" ? "aarch64" : "x86_64";
  const name = `uv-${processor}-${process.platform === "darwin" ? "apple-darwin" : "unknown-linux-musl"}`;
  const url = new URL(`${process.env.UV_DOWNLOAD_URL || UV_RELEASE}/${name}.tar.gz`);
  job.say(`Downloading uv from ${url.host}`);
  await mkdir(storage, { recursive: true });
  const scratch = await mkdtemp(join(storage, "download-"));
  try {
    const response = await fetch(url, { signal: job.signal });
    if (!response.ok) throw new Error(`status ${response.status}`);
    await writeFile(join(scratch, "uv.tar.gz"), Buffer.from(await response.arrayBuffer()));
    await run("tar", ["-xzf", "uv.tar.gz"], scratch, job);
    await rename(join(scratch, name, "uv"), uv);
    return uv;
  } catch (error) {
    const cause = messageOf((error as Error).cause ?? error);
    const advice = "Try again, or install uv yourself first.";
    throw new Error(`uv could not be downloaded from ${url.host}: ${cause}. ${advice}`, { cause: error });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function run(program: string, args: string[], cwd: string, { say, signal }: Job): Promise<void> {
  const child = spawn(program, args, { cwd, signal, stdio: ["ignore", "ignore", "pipe"] });
  const said: string[] = [];
  createInterface(child.stderr).on("line", (line) => {
    if (!line.trim()) return;
    said.push(line.trim());
    say(line.trim());
  });
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (status) => {
      const from = said.findIndex((line) => /^(error|×)/.test(line));
      if (status === 0) resolve();
      else reject(new Error(said.slice(from < 0 ? -3 : from).join(" ") || `${program} failed.`));
    });
  });
}
