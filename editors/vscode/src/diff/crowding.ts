/**
 * VS Code works out a diff's red and green itself. Given two close hunks, it can pair the old lines of one with the new
 * lines of the other, and then neither is marked as what accepting it does. So of such hunks one is drawn at a time.
 */

import type { InlineHunk } from "../protocol";
import type { Place } from "../review/review";

/** How many hunks on each side are looked at. */
const NEIGHBOURS = 8;
/** VS Code joins two changes that no more than this many characters keep apart. */
const FEW_CHARACTERS = 4;

/** VS Code pairs lines whatever their indentation. */
const bare = (line: string) => line.replace(/\s/g, "");

/** The places that make way for another. They come in the file's order, and a higher `rank` is drawn first. */
export function crowdedOut(lines: string[], inOrder: Place[], rank: (place: Place) => number): Set<Place> {
  const open = inOrder.filter(({ folded }) => !folded);
  const [drawn, out] = [new Set<Place>(), new Set<Place>()];
  for (const [index, place] of [...open.entries()].sort(([, one], [, other]) => rank(other) - rank(one))) {
    const among = (from: number, to: number) => open.slice(Math.max(0, from), to).filter((each) => drawn.has(each));
    const isCrowded =
      among(index - NEIGHBOURS, index).some(({ shown }) => couldBlend(lines, shown, place.shown)) ||
      among(index + 1, index + 1 + NEIGHBOURS).some(({ shown }) => couldBlend(lines, place.shown, shown));
    (isCrowded ? out : drawn).add(place);
  }
  return out;
}

/** They stay apart if the lines between them, of those that are in neither, outnumber what one moves to the other. */
function couldBlend(lines: string[], first: InlineHunk, second: InlineHunk): boolean {
  const size = ({ start, end, added }: InlineHunk) => end - start + added.length;
  if (second.start - first.end > size(first) + size(second) + FEW_CHARACTERS) return false;
  const sidesOf = ({ start, end, added }: InlineHunk) => ({
    old: lines.slice(start, end).map(bare),
    added: added.map(bare),
  });
  const [one, other] = [sidesOf(first), sidesOf(second)];
  const changed = new Set([one.old, one.added, other.old, other.added].flat());
  const between = lines
    .slice(first.end, second.start)
    .map(bare)
    .filter((line) => line && !changed.has(line));
  const moved = Math.max(shared(one.old, other.added), shared(other.old, one.added));
  return between.length <= moved || between.join("").length <= FEW_CHARACTERS;
}

function shared(old: string[], added: string[]): number {
  const wanted = new Set(added);
  return old.filter((line) => wanted.has(line)).length;
}
