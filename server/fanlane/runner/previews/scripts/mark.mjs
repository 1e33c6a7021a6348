// Encodes pictures anew, and finds where each differs from the base's. It runs in a sandbox with none of a lane's code.
// It reads lines of JSON, {png, base}, and prints one for each: {png, width, height, regions} or {problem}.

import { createInterface } from "node:readline";
import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";

const WIDEST = 1280;
const TALLEST = 4000;
const MOST_REGIONS = 16;
/** Changes that are closer than this many pixels are one region. */
const NEAR = 24;

function decoded(text) {
  const bytes = Buffer.from(text, "base64");
  if (bytes.readUInt32BE(16) > WIDEST || bytes.readUInt32BE(20) > TALLEST) throw new Error("it is too large");
  const { width, height, data } = PNG.sync.read(bytes);
  if (width > WIDEST || height > TALLEST) throw new Error("it is too large");
  return { width, height, data };
}

/** A box around each row's runs of changed pixels, joined with those above it. */
function changes(picture, base) {
  const { width } = picture;
  if (base.width !== width) return [{ left: 0, top: 0, right: width, bottom: picture.height }];
  const height = Math.min(picture.height, base.height);
  const mask = new Uint8Array(4 * width * height);
  const shared = [picture, base].map(({ data }) => data.subarray(0, mask.length));
  // The same Chromium draws both, so even a slight change of colour is the lane's.
  pixelmatch(...shared, mask, width, height, { threshold: 0.005, includeAA: true, diffMask: true });
  let boxes = [];
  for (let y = 0; y < height; y += 1) {
    const runs = [];
    for (let x = 0; x < width; x += 1) {
      if (!mask[4 * (y * width + x) + 3]) continue;
      if (runs.length && x - runs.at(-1).right < NEAR) runs.at(-1).right = x + 1;
      else runs.push({ left: x, top: y, right: x + 1, bottom: y + 1 });
    }
    for (const run of runs) boxes = joined(boxes, run, NEAR);
  }
  // What a longer page adds is changed. So is the end of a shorter one.
  const top = picture.height > base.height ? height : Math.max(0, height - 4);
  if (picture.height !== base.height)
    boxes = joined(boxes, { left: 0, top, right: width, bottom: picture.height }, NEAR);
  for (let near = 2 * NEAR; boxes.length > MOST_REGIONS; near *= 2) {
    boxes = boxes.reduce((fewer, box) => joined(fewer, box, near), []);
  }
  return boxes;
}

function joined(boxes, box, near) {
  const isNear = (other) =>
    Math.max(other.left - box.right, box.left - other.right, other.top - box.bottom, box.top - other.bottom) < near;
  const touched = boxes.filter(isNear);
  if (!touched.length) return [...boxes, box];
  const edge = (name, pick) => pick(box[name], ...touched.map((other) => other[name]));
  const [left, top] = ["left", "top"].map((name) => edge(name, Math.min));
  const [right, bottom] = ["right", "bottom"].map((name) => edge(name, Math.max));
  return joined(
    boxes.filter((other) => !isNear(other)),
    { left, top, right, bottom },
    near,
  );
}

function marked({ png, base }) {
  const picture = decoded(png);
  const boxes = base ? changes(picture, decoded(base)).sort((a, b) => a.top - b.top || a.left - b.left) : null;
  return {
    png: PNG.sync.write(picture, { filterType: 2, deflateLevel: 6, deflateStrategy: 0 }).toString("base64"),
    width: picture.width,
    height: picture.height,
    regions: boxes?.map((box) => ({
      x: box.left,
      y: box.top,
      width: box.right - box.left,
      height: box.bottom - box.top,
    })),
  };
}

for await (const line of createInterface({ input: process.stdin })) {
  try {
    console.log(JSON.stringify(marked(JSON.parse(line))));
  } catch (error) {
    console.log(JSON.stringify({ problem: `its picture cannot be read: ${error.message}` }));
  }
}
