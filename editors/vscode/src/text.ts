/** Keeps text from users and lanes as text, in the places where VS Code would read markup into it. */

import { MarkdownString } from "vscode";

/** For notifications, prompts, lenses, picks and the status bar, which know `[links](command:…)` and `$(icons)`. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

/** The remarks come first, as the end of a long block is out of sight. */
export function codeBlock(lines: string[], language: string, remarks: string[]): MarkdownString {
  const code = lines.join("\n");
  const longest = (code.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2);
  const fence = "`".repeat(longest + 1);
  const text = new MarkdownString();
  for (const remark of remarks) text.appendMarkdown("**").appendText(remark).appendMarkdown("**\n\n");
  // `appendCodeblock` is not used, because an indented fence in the code would end its block.
  return text.appendMarkdown(`${fence}${language}\n${code}\n${fence}`);
}
