/** Serves texts as read-only files. VS Code restores a file's tab after a reload, and drops that of a content provider. */

import * as vscode from "vscode";

export function serveAsFiles(
  scheme: string,
  read: (uri: vscode.Uri) => string | Promise<string>,
  onChange: vscode.Event<vscode.Uri>,
): vscode.Disposable {
  let mtime = Date.now();
  const refuse = (uri: vscode.Uri) => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: (listener) => onChange((uri) => void listener([{ type: vscode.FileChangeType.Changed, uri }])),
    // VS Code reads a file again only if its time has moved on.
    stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: ++mtime, size: 0 }),
    // The byte order mark overrides the user's `files.encoding`, and is not shown.
    readFile: async (uri) => Buffer.from(`\ufeff${await read(uri)}`),
    readDirectory: () => [],
    watch: () => new vscode.Disposable(() => undefined),
    createDirectory: refuse,
    writeFile: refuse,
    delete: refuse,
    rename: refuse,
  };
  return vscode.workspace.registerFileSystemProvider(scheme, provider, { isReadonly: true, isCaseSensitive: true });
}
