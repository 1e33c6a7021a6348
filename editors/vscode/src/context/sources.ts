/** Makes attachments of what the editor has: selections, files, problems, a test's failure and a terminal's text. */

import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { counted } from "../labels";
import type { Attachment } from "../protocol";

export interface Attached {
  label: string;
  attachment: Attachment;
  /** The path of the file that holds what was pasted, until it is sent. */
  pasted?: string;
}

const MOST_PROBLEMS = 200;

export function attached(label: string, kind: Attachment["kind"], fields: Partial<Attachment>): Attached {
  return { label, attachment: { kind, uri: null, name: null, text: null, base64: null, start: null, ...fields } };
}

const pathOf = (uri: vscode.Uri) => vscode.workspace.asRelativePath(uri.with({ scheme: "file", query: "" }));

/** One for each cursor that selects something. */
export function selectionsOf(editor: vscode.TextEditor | undefined): Attached[] {
  if (!editor || editor.document.isClosed) return [];
  const { document } = editor;
  const selections = editor.selections.filter(({ isEmpty }) => !isEmpty).sort((a, b) => a.start.compareTo(b.start));
  return selections.map((selection) => {
    const [text, start, { uri }] = [document.getText(selection), selection.start.line, document];
    const count = text.replace(/\n$/, "").split("\n").length;
    if (uri.scheme === "file") {
      const lines = count === 1 ? `line ${start + 1}` : `lines ${start + 1}–${start + count}`;
      return attached(`${pathOf(uri)}, ${lines}`, "selection", { uri: uri.toString(), start, text });
    }
    // Its line numbers are those of no file that the lane has.
    const isProposed = /^fanlane-(review|lane|hunk)$/.test(uri.scheme);
    const name = isProposed ? `a diff of ${pathOf(uri)}` : (uri.path.split("/").at(-1) ?? "");
    return attached(`${counted(count, "line")} of ${name}`, "selection", { name, text });
  });
}

export function fileAt(uri: vscode.Uri): Attached {
  const name = uri.path.split("/").at(-1) ?? "";
  const label = vscode.workspace.getWorkspaceFolder(uri) ? pathOf(uri) : name;
  if (uri.scheme === "file") return attached(label, "file", { uri: uri.toString() });
  const document = vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
  if (!document) throw new Error(`${name} is not a file of this machine. Save it, and attach that.`);
  return attached(name, "file", { name, text: document.getText() });
}

/** The errors and warnings of one file, or of all. */
export function problemsIn(file?: vscode.Uri): Attached[] {
  const found = vscode.languages
    .getDiagnostics()
    .filter(([uri]) => (file ? uri.toString() === file.toString() : uri.scheme === "file"))
    .flatMap(([uri, problems]) => problems.map((problem) => ({ uri, problem })))
    .filter(({ problem }) => problem.severity <= vscode.DiagnosticSeverity.Warning)
    .sort((one, other) => one.problem.severity - other.problem.severity);
  if (!found.length) return [];
  const lines = found.slice(0, MOST_PROBLEMS).map(({ uri, problem: { range, severity, message, source } }) => {
    const level = severity === vscode.DiagnosticSeverity.Error ? "error" : "warning";
    const where = `${pathOf(uri)}:${range.start.line + 1}:${range.start.character + 1}`;
    return `${where}: ${level}: ${message}${source ? ` (${source})` : ""}`;
  });
  if (found.length > MOST_PROBLEMS) lines.push(`and ${found.length - MOST_PROBLEMS} more`);
  const label = `${counted(found.length, "problem")} in ${file ? pathOf(file) : "the project"}`;
  return [attached(label, "diagnostics", { name: file ? pathOf(file) : null, text: lines.join("\n") })];
}

/** VS Code gives a test's message only to the menus of that message. */
export function failureOf(test: vscode.TestItem | undefined, failure?: vscode.TestMessage): Attached {
  const at = (uri: vscode.Uri, position?: vscode.Position) => pathOf(uri) + (position ? `:${position.line + 1}` : "");
  const { message, expectedOutput, actualOutput, location, stackTrace = [] } = failure ?? {};
  const parts = [
    test?.uri && `The test is in ${at(test.uri, test.range?.start)}`,
    location && `It fails at ${at(location.uri, location.range.start)}`,
    typeof message === "object" ? message.value : (message ?? "Run it to see how it fails."),
    expectedOutput !== undefined && `Expected:\n${expectedOutput}`,
    actualOutput !== undefined && `Actual:\n${actualOutput}`,
    ...stackTrace.map(({ label, uri, position }) => `  in ${label}${uri ? ` (${at(uri, position)})` : ""}`),
  ];
  const text = stripVTControlCharacters(parts.filter(Boolean).join("\n"));
  return attached(test?.label ?? "A failure", "test", { name: test?.label ?? null, text });
}

/** The stable API reads a terminal's selection only through the clipboard, whose text is put back. */
export async function terminalSelection(): Promise<Attached> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  await clipboard.writeText("");
  await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
  const text = await clipboard.readText();
  await clipboard.writeText(before);
  if (!text.trim()) throw new Error("Nothing is selected in the terminal. Select the lines to attach first.");
  const label = `${counted(text.trimEnd().split("\n").length, "line")} of the terminal`;
  return attached(label, "selection", { name: "my terminal", text });
}
