/** Which bytes a launch must move to and from the GPU, and where they go there. All of it is pure. */
import type { Part } from '../../compiler/passes/footprints';
import type { Traffic } from '../../compiler/passes/gpu';

/** Of host addresses. */
export interface Interval {
  readonly start: number;
  readonly end: number;
}

/** An access, and the address of its array's first element. */
export interface Access extends Omit<Traffic<number>, 'array' | 'place' | 'commutes'> {
  readonly slot: number;
  readonly address: number;
  readonly bytes: number;
}

export interface Moves {
  /** Each list is sorted, and none of its intervals touch. */
  readonly uploads: readonly Interval[];
  readonly downloads: readonly Interval[];
  /** The part of the downloads that is sure to be written. */
  readonly covered: readonly Interval[];
  /** By slot: from the first byte that is used to the last. */
  readonly hulls: ReadonlyMap<number, Interval>;
}

export type Space = readonly { readonly start: number; readonly count: number }[];

/** Sums of a few numbers of this size are exact. */
const LARGEST_EXACT = 2 ** 49;
/** Arrays start on this boundary, for the sake of whole transactions. */
const ALIGNMENT = 256;
/** That of the widest element. */
const ELEMENT_ALIGNMENT = 16;

export function union(intervals: readonly Interval[]): Interval[] {
  const joined: Interval[] = [];
  for (const next of intervals.toSorted((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && next.start <= last.end)
      joined[joined.length - 1] = { start: last.start, end: Math.max(last.end, next.end) };
    else if (next.start < next.end) joined.push(next);
  }
  return joined;
}

/** Both lists are as `union` gives them. */
export function without(intervals: readonly Interval[], holes: readonly Interval[]): Interval[] {
  return intervals.flatMap(({ start, end }) => {
    const parts = [];
    for (const hole of holes.filter((each) => each.start < end && each.end > start)) {
      if (hole.start > start) parts.push({ start, end: hole.start });
      start = hole.end;
    }
    return start < end ? [...parts, { start, end }] : parts;
  });
}

export const sizeOf = (intervals: readonly Interval[]): number =>
  intervals.reduce((sum, { start, end }) => sum + end - start, 0);

/** How many positions each value of the outermost index has. */
export const rowOf = (space: Space): number => space.slice(1).reduce((product, { count }) => product * count, 1);

function within({ items: [outer, ...inner] }: Access, first: number, last: number): Part<number>[] {
  return [{ ...outer, lo: Math.max(outer.lo, first), hi: Math.min(outer.hi, last) }, ...inner];
}

function intervalOf(access: Access, items: readonly Part<number>[]): Interval {
  const ends = [...items, ...access.others]
    .filter(({ coefficient }) => coefficient !== 0)
    .map(({ coefficient, lo, hi }) => [coefficient * lo, coefficient * hi].sort((a, b) => a - b));
  const isExact = [access.constant, ...ends.flat()].every((term) => Math.abs(term) <= LARGEST_EXACT);
  const total = (side: number): number => ends.reduce((sum, pair) => sum + pair[side], access.constant);
  const lo = isExact ? Math.max(access.lo, Math.ceil(total(0))) : access.lo;
  const hi = isExact ? Math.min(access.hi, Math.floor(total(1))) : access.hi;
  const start = access.address + lo * access.bytes;
  return { start, end: items[0].lo > items[0].hi ? start : access.address + (hi + 1) * access.bytes };
}

/** Whether stores that differ only in their constants leave no gap, over these ranges of the indices. */
function isDense(stores: readonly Access[], items: readonly Part<number>[]): boolean {
  const constants = new Set(stores.map(({ constant }) => constant));
  let run = Math.max(...constants) - Math.min(...constants) + 1;
  if (run !== constants.size) return false;
  const steps = items.filter(({ lo, hi }) => hi > lo).sort((a, b) => Math.abs(a.coefficient) - Math.abs(b.coefficient));
  for (const { coefficient, lo, hi } of steps) {
    if (Math.abs(coefficient) > run) return false;
    run += Math.abs(coefficient) * (hi - lo);
  }
  return true;
}

/**
 * For the positions from `from` up to `to`. What is downloaded is uploaded too, so that elements which no item writes
 * come back as they were, unless `allFinish` and every one of them is sure to be written.
 */
export function movesOf(
  accesses: readonly Access[],
  space: Space,
  from: number,
  to: number,
  allFinish: boolean,
): Moves {
  const row = rowOf(space);
  const [first, last] = [from, to - 1].map((position) => space[0].start + Math.floor(position / row));
  const areWholeRows = from % row === 0 && to % row === 0;
  const tiles = (access: Access): boolean => access.isCertain && access.others.length === 0;
  const isAlike = (a: Access, b: Access): boolean =>
    tiles(b) && a.slot === b.slot && a.items.every(({ coefficient }, k) => coefficient === b.items[k].coefficient);

  const [reads, writes, covered]: Interval[][] = [[], [], []];
  const hulls = new Map<number, Interval>();
  for (const access of accesses) {
    const items = within(access, first, last);
    const interval = intervalOf(access, items);
    if (!(interval.start < interval.end)) continue;
    const hull = hulls.get(access.slot) ?? interval;
    hulls.set(access.slot, { start: Math.min(hull.start, interval.start), end: Math.max(hull.end, interval.end) });
    if (access.writes) writes.push(interval);
    if (access.reads) reads.push(interval);
    const alike = allFinish && areWholeRows && tiles(access) ? accesses.filter((other) => isAlike(access, other)) : [];
    if (alike.length > 0 && isDense(alike, items)) covered.push(interval);
  }
  const downloads = union(writes);
  return {
    uploads: union([...reads, ...without(downloads, union(covered))]),
    downloads,
    covered: union(covered),
    hulls,
  };
}

/** A part of the host's memory, and what to add to its addresses to get offsets into one block on the GPU. */
export interface Region extends Interval {
  readonly shift: number;
}

/** Views that share memory on the host share it on the GPU. `anchors` are the addresses at which arrays start. */
export function layOut(hulls: readonly Interval[], anchors: readonly number[]): { regions: Region[]; bytes: number } {
  let bytes = 0;
  const regions = union(hulls).map((interval) => {
    const anchor = Math.max(...anchors.filter((address) => address <= interval.start));
    const skew = (interval.start - anchor + (anchor % ELEMENT_ALIGNMENT)) % ALIGNMENT;
    const shift = bytes + skew - interval.start;
    bytes = Math.ceil((interval.end + shift) / ALIGNMENT) * ALIGNMENT;
    return { ...interval, shift };
  });
  return { regions, bytes };
}

/** One launch of a pipeline: what must be there before it, and what is final after it. */
export interface Stage extends Pick<Moves, 'uploads' | 'downloads'> {
  readonly from: number;
  readonly to: number;
}

/** Cuts a range into about `count` stages of whole rows, which move no byte twice. */
export function stagesOf(
  moves: (from: number, to: number) => Moves,
  from: number,
  to: number,
  row: number,
  count: number,
): Stage[] {
  const length = Math.ceil((to - from) / count / row) * row;
  const cuts = [from];
  for (let cut = from - (from % row) + length; cut < to; cut += length) cuts.push(cut);
  let present: Interval[] = [];
  const stages = cuts.map((start, k) => {
    const end = cuts[k + 1] ?? to;
    const { uploads, downloads } = moves(start, end);
    const stage = { from: start, to: end, uploads: without(uploads, present), downloads };
    present = union([...present, ...uploads, ...downloads]);
    return stage;
  });
  let later: Interval[] = [];
  for (const stage of stages.toReversed())
    [stage.downloads, later] = [without(stage.downloads, later), union([...later, ...stage.downloads])];
  return stages;
}
