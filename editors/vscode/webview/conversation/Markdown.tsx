/**
 * An agent's Markdown. `marked` only parses it, and each token goes through JSX, so HTML stays text. No image is loaded
 * and no address is opened: the only links are those to the project's files, which the server has found.
 */

import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { FileLink } from "../../src/protocol";
import { send } from "../host";

// An underscore is left as it is, or `__init__.py` would be a bold `init`.
const parser = new Marked({
  breaks: true,
  tokenizer: { emStrong: (text) => (text.startsWith("_") ? undefined : false) },
});

interface Props {
  text: string;
  links: FileLink[];
}

function Link({ label, children }: { label: string; children: ComponentChildren }) {
  const open = () => send({ kind: "open", label });
  // Not a button, which would not wrap with its sentence.
  return (
    <span class="link" role="link" tabIndex={0} onClick={open} onKeyDown={({ key }) => key === "Enter" && open()}>
      {children}
    </span>
  );
}

/** Plain text, with its names of files as links. */
export function Linked({ text, links }: Props) {
  if (!links.length) return <>{text}</>;
  const labels = links.map(({ label }) => label.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const names = new RegExp(`(?<![\\w/.-])(${labels.sort((a, b) => b.length - a.length).join("|")})(?![\\w/])`);
  return <>{text.split(names).map((part, index) => (index % 2 ? <Link label={part}>{part}</Link> : part))}</>;
}

export function Markdown({ text, links }: Props) {
  return useMemo(() => <div class="markdown">{drawn(parser.lexer(text), links)}</div>, [text, JSON.stringify(links)]);
}

function drawn(tokens: Token[], links: FileLink[]): ComponentChildren {
  return tokens.map((token) => drawnToken(token as MarkedToken, links));
}

function drawnToken(token: MarkedToken, links: FileLink[]): ComponentChildren {
  const inner = "tokens" in token && token.tokens ? drawn(token.tokens, links) : null;
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{inner}</p>;
    case "heading":
      return <h4>{inner}</h4>;
    case "blockquote":
      return <blockquote>{inner}</blockquote>;
    case "strong":
      return <strong>{inner}</strong>;
    case "em":
      return <em>{inner}</em>;
    case "del":
      return <del>{inner}</del>;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return (
        <code>
          <Linked text={token.text} links={links} />
        </code>
      );
    case "list": {
      const items = token.items.map((item) => <li class={item.task ? "task" : ""}>{drawn(item.tokens, links)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return <Table {...token} links={links} />;
    case "link":
      if (links.some(({ label }) => label === token.href))
        return <Link label={token.href}>{drawn(token.tokens, [])}</Link>;
      return token.text === token.href || token.text === token.raw ? token.raw : [inner, ` (${token.href})`];
    case "text":
    case "escape":
      return inner ?? <Linked text={token.text} links={links} />;
    default:
      return <span class="raw">{token.raw}</span>;
  }
}

function Table({ header, rows, links }: Tokens.Table & { links: FileLink[] }) {
  return (
    <div class="scrolling">
      <table>
        {[header, ...rows].map((cells) => (
          <tr>
            {cells.map((cell) =>
              cell.header ? <th>{drawn(cell.tokens, links)}</th> : <td>{drawn(cell.tokens, links)}</td>,
            )}
          </tr>
        ))}
      </table>
    </div>
  );
}
