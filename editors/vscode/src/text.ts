/** Keeps text from users and lanes as text, in the places where VS Code would read markup into it. */

import { MarkdownString } from "vscode";

/** For notifications, prompts, lenses, picks and the status bar, which know `[links](command:…)` and `$(icons)`. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

/** `appendCodeblock` is not used, because an indented fence in the code would end its block. */
export function codeBlock(code: string, language: string): MarkdownString {
  const longest = (code.match(/`+/g) ?? []).reduce((most, ticks) => Math.max(most, ticks.length), 2);
  const fence = "`".repeat(longest + 1);
  return new MarkdownString(`${fence}${language}\n${visible(code.replace(/\r?\n$/, ""))}\n${fence}`);
}

/** Spells out the characters with which code can look like other code. */
function visible(code: string): string {
  return code
    .replaceAll("\r\n", "\n")
    .replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu, (character) => {
      return `[U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}]`;
    });
}
