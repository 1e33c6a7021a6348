/**
 * A lane's notebook, with nothing in it that acts. In a trusted workspace VS Code runs the scripts in a
 * notebook's outputs, and fetches the pictures that its outputs and Markdown name. Those parts are shown as source,
 * and so is its metadata, in a cell at the top.
 */

type Fields = Record<string, unknown>;

const PICTURES = new Set(["image/png", "image/jpeg", "image/gif"]);
/** HTML, pictures, diagrams, and links that run commands. An entity could spell any of the last. */
const ACTIVE_MARKDOWN = /<|!\[|&#|mermaid|\]\s*[(:]\s*(?!https?:\/\/|#|\s)/i;

const HEADING = "[Metadata: not a cell of the file]";
/** By the type of an output, the fields that `inertOutputs` shows. Any other type has `data`. */
const SHOWN = new Map([
  ["stream", ["text"]],
  ["error", ["ename", "evalue", "traceback"]],
]);

const fields = (value: unknown) => (typeof value === "object" && value !== null ? (value as Fields) : {});
const list = (value: unknown) => (Array.isArray(value) ? (value as unknown[]) : []);

/** A notebook writes a text as one string, or as a list of its lines. */
function textOf(value: unknown): string {
  const parts = [value ?? ""].flat();
  return parts.every((part) => typeof part === "string") ? parts.join("") : JSON.stringify(value, null, 1);
}

/** Built anew from the fields that are known to be harmless. Undefined if it is no notebook. */
export function inertNotebook(text: string): string | undefined {
  let notebook: Fields;
  try {
    notebook = fields(JSON.parse(text));
  } catch {
    return undefined;
  }
  if (!Array.isArray(notebook.cells)) return undefined;
  const { kernelspec, language_info } = fields(notebook.metadata);
  const name = textOf(fields(language_info).name ?? fields(kernelspec).language ?? "python");
  const metadata = { cell_type: "raw", metadata: {}, source: [HEADING, ...metadataOf(notebook)].join("\n") };
  const cells = [metadata, ...list(notebook.cells).map((cell) => inertCell(fields(cell)))];
  return JSON.stringify({ nbformat: 4, nbformat_minor: 4, metadata: { language_info: { name } }, cells });
}

/** All that the cells do not show, a value to a line. What nearly every cell and output has is passed over. */
function metadataOf({ cells, ...notebook }: Fields): string[] {
  const ids = list(cells).flatMap((cell) => fields(cell).id ?? []);
  return [
    ...valuesOf("", notebook),
    ...(ids.length ? [`cell ids: ${JSON.stringify(ids)}`] : []),
    ...list(cells).flatMap((cell, index) => metadataOfCell(`cell ${index + 1} `, fields(cell))),
  ];
}

function metadataOfCell(name: string, cell: Fields): string[] {
  const drawn = inertCell(cell);
  const asItIs = ["cell_type", "execution_count"].filter((key) => drawn[key] === cell[key]);
  const outputs = drawn.outputs && Array.isArray(cell.outputs) ? list(cell.outputs).map(fields) : undefined;
  return [
    ...valuesOf(name, without(cell, ["id", "source", ...asItIs, ...(outputs ? ["outputs"] : [])])),
    ...(outputs ?? []).flatMap((output, index) => {
      const usual = { name: "stdout", execution_count: cell.execution_count };
      const isUsual = Object.entries(usual).flatMap(([key, value]) => (output[key] === value ? key : []));
      const shown = ["output_type", ...(SHOWN.get(textOf(output.output_type)) ?? ["data"]), ...isUsual];
      return valuesOf(`${name}output ${index + 1} `, without(output, shown));
    }),
  ];
}

/** An empty `metadata` goes too. */
function without(all: Fields, keys: string[]): Fields {
  const isEmpty = JSON.stringify(all.metadata) === "{}";
  return Object.fromEntries(
    Object.entries(all).filter(([key]) => !keys.includes(key) && !(isEmpty && key === "metadata")),
  );
}

function valuesOf(prefix: string, all: Fields): string[] {
  return Object.entries(all).flatMap(([key, value]) => {
    const name = prefix + (/^[\w/+-]+$/.test(key) ? key : JSON.stringify(key));
    const isNested = !Array.isArray(value) && Object.keys(fields(value)).length > 0;
    return isNested ? valuesOf(`${name}.`, fields(value)) : `${name}: ${JSON.stringify(value)}`;
  });
}

function inertCell(cell: Fields): Fields {
  const source = textOf(cell.source);
  if (cell.cell_type !== "code") {
    const isDrawn = cell.cell_type === "markdown" && !ACTIVE_MARKDOWN.test(source);
    return { cell_type: isDrawn ? "markdown" : "raw", metadata: {}, source };
  }
  const execution_count = typeof cell.execution_count === "number" ? cell.execution_count : null;
  const outputs = list(cell.outputs).flatMap((output) => inertOutputs(fields(output)));
  return { cell_type: "code", metadata: {}, source, execution_count, outputs };
}

function inertOutputs(output: Fields): Fields[] {
  const shown = (type: string, content: string) => ({
    output_type: "display_data",
    metadata: {},
    data: { [type]: content },
  });
  if (output.output_type === "stream") return [shown("text/plain", textOf(output.text))];
  if (output.output_type === "error") {
    const lines = [`${textOf(output.ename)}: ${textOf(output.evalue)}`, ...list(output.traceback).map(textOf)];
    return [shown("text/plain", lines.join("\n"))];
  }
  return Object.entries(fields(output.data)).map(([type, content]) =>
    PICTURES.has(type) || type === "text/plain"
      ? shown(type, textOf(content))
      : shown("text/plain", `[${type}, shown as source]\n${textOf(content)}`),
  );
}
