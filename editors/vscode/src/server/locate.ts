/** Finds the `fanlane` program, and the one that installs it. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { workspace } from "vscode";

export function configuredPath(): string {
  return workspace.getConfiguration("fanlane").get("serverPath", "");
}

/** A configured path is the only candidate, so that a mistake in it is not hidden by another copy. */
export function locate(configured: string): string | undefined {
  return configured ? [configured.replace(/^~(?=\/)/, homedir())].find(isProgram) : find("fanlane");
}

export function find(name: string): string | undefined {
  return folders()
    .map((folder) => join(folder, name))
    .find(isProgram);
}

/** An editor that was started from the desktop often lacks the shell's PATH. */
function folders(): string[] {
  const { PATH = "", UV_TOOL_BIN_DIR = "", XDG_BIN_HOME = "", XDG_DATA_HOME = "", PIPX_BIN_DIR = "" } = process.env;
  const usual = [join(homedir(), ".local/bin"), "/opt/homebrew/bin", "/usr/local/bin"];
  return [
    ...PATH.split(delimiter),
    UV_TOOL_BIN_DIR,
    XDG_BIN_HOME,
    join(XDG_DATA_HOME, "../bin"),
    PIPX_BIN_DIR,
    ...usual,
  ];
}

export function isProgram(path: string): boolean {
  // A relative path could name a program of the project's.
  if (!isAbsolute(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
