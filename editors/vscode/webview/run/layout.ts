/**
 * Places a lineage: what lanes are given on the left, the lanes in a column, the review on the right.
 * Edges that share an end and a label are one labelled trunk with a branch per lane, so twenty lanes need no more
 * labels than two.
 */

import type { Edge, Lineage, Node } from "../../src/protocol";

export interface Box {
  node: Node;
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Wire {
  path: string;
  kind: Node["kind"];
  lanes: (string | null)[];
}

export interface Label {
  text: string;
  kind: Node["kind"];
  /** The label is centred between `x` and `x + width`, and stands on `y`. */
  x: number;
  y: number;
  width: number;
}

export interface Layout {
  height: number;
  boxes: Box[];
  wires: Wire[];
  labels: Label[];
}

export const MIN_WIDTH = 860;
const SIDE = { width: 150, height: 46, pitch: 58 };
const REVIEW = { width: 132, height: 82 };
const TRUNK = 124;
const RAIL = 9;
const BRANCH = 22;
/** With more lanes than this, each takes one line instead of two. */
const ROOMY_LANES = 8;

export const isCompact = (lanes: number) => lanes > ROOMY_LANES;
const middle = (box: Box) => box.y + box.height / 2;
const right = (box: Box) => box.x + box.width;

export function layOut({ nodes, edges }: Lineage, width: number): Layout {
  const boxes = place(nodes, width);
  const find = (id: string) => boxes.find((box) => box.node.id === id);
  const inputs = boxes.filter(
    ({ node }) =>
      node.kind !== "lane" && edges.some((e) => e.source === node.id && find(e.target)?.node.kind === "lane"),
  );
  const wires: Wire[] = [];
  const labels = new Map<string, Label>();

  for (const edge of edges) {
    const [from, to] = [find(edge.source), find(edge.target)];
    if (!from || !to) continue;
    const kind = from.node.kind === "lane" ? to.node.kind : from.node.kind;
    const { path, ...spot } = route(from, to, inputs);
    wires.push({ path, kind, lanes: [from.node.lane, to.node.lane] });
    const key = `${spot.x},${spot.y}`;
    labels.set(key, { ...spot, kind, text: joined(labels.get(key)?.text, edge) });
  }
  const height = Math.max(...boxes.map((box) => box.y + box.height)) + 2;
  return { height, boxes, wires, labels: [...labels.values()].filter(({ text }) => text) };
}

function joined(text: string | undefined, { label }: Edge): string {
  return [...new Set([...(text?.split(" / ") ?? []), label])].join(" / ");
}

function place(nodes: Node[], width: number): Box[] {
  const lanes = nodes.filter(({ kind }) => kind === "lane");
  const reviews = nodes.filter(({ kind }) => kind === "review");
  const sources = nodes.filter((node) => !lanes.includes(node) && !reviews.includes(node));
  const lane = isCompact(lanes.length) ? { height: 26, pitch: 30 } : { height: 46, pitch: 56 };

  let y = 0;
  const left = sources.map((node) => {
    const box = { node, x: 0, y, width: SIDE.width, height: SIDE.height };
    // The task's edge runs straight down, and needs room for its label.
    y += SIDE.pitch + (node.kind === "task" ? 18 : 0);
    return box;
  });
  const leftHeight = y - SIDE.pitch + SIDE.height;
  const lanesHeight = (lanes.length - 1) * lane.pitch + lane.height;
  const top = Math.max(0, (leftHeight - lanesHeight) / 2);
  const x = SIDE.width + TRUNK + (sources.length - 2) * RAIL + BRANCH;
  const reviewX = width - REVIEW.width;
  const laneWidth = reviewX - TRUNK - BRANCH - x + 16;
  const reviewY = top + (Math.min(lanesHeight, 2 * leftHeight) - REVIEW.height) / 2;
  return [
    ...left,
    ...lanes.map((node, i) => ({ node, x, y: top + i * lane.pitch, width: laneWidth, height: lane.height })),
    ...reviews.map((node) => ({ node, x: reviewX, y: reviewY, ...REVIEW })),
  ];
}

function route(from: Box, to: Box, inputs: Box[]): { path: string; x: number; y: number; width: number } {
  const [fromLane, toLane] = [from.node.kind === "lane", to.node.kind === "lane"];
  if (fromLane && toLane) {
    const [x, y] = [right(from), middle(to) - 8];
    const path = `M${x},${middle(from) + 8} h6 q4,0 4,4 V${y - 4} q0,4 -4,4 H${x}`;
    return { path, x: x + BRANCH, y: y + 10, width: TRUNK - 16 };
  }
  if (toLane) {
    const order = inputs.indexOf(from);
    const rail = right(from) + TRUNK + order * RAIL;
    const port = middle(to) + (order - (inputs.length - 1) / 2) * (to.height / 5);
    return { path: elbow(right(from), middle(from), rail, to.x, port), x: right(from), y: middle(from), width: TRUNK };
  }
  if (fromLane) {
    const rail = right(from) + BRANCH;
    return {
      path: elbow(right(from), middle(from), rail, to.x, middle(to)),
      x: rail,
      y: middle(to),
      width: to.x - rail,
    };
  }
  const [x, bottom] = [from.x + 18, from.y + from.height];
  return { path: `M${x},${bottom} V${to.y}`, x: x + 2, y: to.y - 5, width: from.width - 20 };
}

/** Across to the rail, along it, and across again, with rounded corners. */
function elbow(x1: number, y1: number, rail: number, x2: number, y2: number): string {
  const radius = Math.min(8, Math.abs(y2 - y1) / 2);
  const turn = Math.sign(y2 - y1) * radius;
  return `M${x1},${y1} H${rail - radius} Q${rail},${y1} ${rail},${y1 + turn} V${y2 - turn} Q${rail},${y2} ${rail + radius},${y2} H${x2}`;
}
