/** Finds the `fanlane` program. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

/** A configured path is the only candidate, so that a mistake in it is not hidden by another copy. */
export function locate(configured: string): string | undefined {
  const candidates = configured
    ? [configured.replace(/^~(?=\/)/, homedir())]
    : folders().map((folder) => join(folder, "fanlane"));
  // A relative path could name a program of the project's.
  return candidates.filter((path) => isAbsolute(path)).find(isProgram);
}

/** An editor that was started from the desktop often lacks the shell's PATH. */
function folders(): string[] {
  const { PATH = "", UV_TOOL_BIN_DIR = "", XDG_BIN_HOME = "", PIPX_BIN_DIR = "" } = process.env;
  const usual = [join(homedir(), ".local/bin"), "/opt/homebrew/bin", "/usr/local/bin"];
  return [...PATH.split(delimiter), UV_TOOL_BIN_DIR, XDG_BIN_HOME, PIPX_BIN_DIR, ...usual];
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
