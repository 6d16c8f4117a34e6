/**
 * A launch that uses mirrors. The ranges of its accesses say what to fetch, as they do for the GPU. Where they are far
 * wider than the items could need, an inspector lists the elements. Only elements that were written are sent.
 */
import { mapFootprint } from '../compiler/passes/footprints';
import type { Obstacle } from '../compiler/obstacle';
import { contentsSuit } from './contents';
import { movesOf, sizeOf, union, without, type Access, type Interval } from './gpu/moves';
import { inspect } from './inspection';
import { bufferOfView } from './intrinsics';
import type { Ready } from './kernels';
import type { Launched } from './launch';
import { log } from './log';
import type { Mirror } from './mirrors';
import type { Steps } from './steps';

/** Ranges are worth an inspector if they have more bytes than this for each item, and than this in all. */
const SPARSE_BYTES_PER_ITEM = { regular: 32, irregular: 2 };
const LEAST_SPARSE_BYTES = 1 << 16;
/** A network moves about this much in the time of the round trip that V8 would make for one element. */
const ROUND_TRIP_BYTES = 1 << 14;

const TOO_WIDE: Obstacle = {
  cause:
    'it may touch far more of the memory of other processes than it has items, at indices that depend on that memory',
  remedy: 'read those indices into a local array first, in a loop of their own',
};
const MERGED: Obstacle = {
  cause: 'many items update one place in the memory of another process',
  remedy: 'update a local array, and write the result after the loop',
};
const STALE: Obstacle = {
  cause: 'it writes at indices that repeat, and that come from the memory of another process',
  remedy: 'read those indices into a local array first',
};
const SEEN_TWICE: Obstacle = {
  cause: "it writes a shared array that it reaches both through a view of another process's part and as a whole",
  remedy: 'use only the view, or only `get` and `set`',
};
const OVERLAPPING: Obstacle = {
  cause: 'it uses the memory of other processes while other JavaScript runs',
  remedy: 'use a blocking loop, and start none from its onProgress',
};

/** What a launch moves of one mirror, apart from its own part. */
interface Exchange {
  readonly mirror: Mirror;
  readonly slots: readonly number[];
  /** Its indices are sums of multiples of the item's own, so their ranges are tight but for strides. */
  readonly isRegular: boolean;
  fetched: readonly Interval[];
  /** The first are sure to be written. The others are sent where they have changed, in units of `elementBytes`. */
  readonly covered: readonly Interval[];
  doubtful: readonly Interval[];
  readonly elementBytes: number;
}

const inUse = new Set<Mirror>();

function exchangesOf({ variant, reading }: Ready, from: number, to: number): Exchange[] {
  const { compilation, preconditions } = variant;
  const { mirrors } = reading.shapes;
  const read = preconditions.read.bind(preconditions);
  const space = compilation.mirrored!.space.map(({ start, count }) => ({ start: read(start), count: read(count) }));
  const all = compilation.mirrored!.traffic.map((traffic): Access => {
    const { addressSlot: slot, element } = traffic.array;
    return { ...traffic, ...mapFootprint(traffic, read), slot, address: 0, bytes: element.bytes };
  });
  const scale = preconditions.positionsPerItem;
  const allFinish = !compilation.canBail && !reading.loop.supervisor;
  return [...new Set(mirrors.values())].map((mirror) => {
    const accesses = all.filter(({ slot }) => mirrors.get(slot) === mirror);
    const { uploads, downloads, covered } = movesOf(accesses, space, from * scale, to * scale, allFinish);
    return {
      mirror,
      slots: [...new Set(accesses.map(({ slot }) => slot))],
      isRegular: accesses.every(({ others }) => others.length === 0),
      fetched: without(uploads, [mirror.own]),
      covered: without(covered, [mirror.own]),
      doubtful: without(downloads, union([...covered, mirror.own])),
      elementBytes: Math.min(...accesses.filter(({ writes }) => writes).map(({ bytes }) => bytes)),
    };
  });
}

/** Gives a function that finds the elements of these intervals which have changed since. */
function watch({ mirror: { bytes }, doubtful, elementBytes }: Exchange): () => Interval[] {
  const before = Buffer.allocUnsafe(sizeOf(doubtful));
  let filled = 0;
  for (const { start, end } of doubtful) {
    before.set(bytes.subarray(start, end), filled);
    filled += end - start;
  }
  return () => {
    const changed: { start: number; end: number }[] = [];
    let old = 0;
    for (const { start, end } of doubtful) {
      for (let at = start; at < end; at += elementBytes, old += elementBytes) {
        let same = 0;
        while (same < elementBytes && bytes[at + same] === before[old + same]) same++;
        if (same === elementBytes) continue;
        const last = changed.at(-1);
        if (last?.end === at) last.end += elementBytes;
        else changed.push({ start: at, end: at + elementBytes });
      }
    }
    return changed;
  };
}

/** A merge comes after the launch, and so after the sending. */
function mergesRemotely({ variant, reading }: Ready): boolean {
  return variant.compilation.merges.some(({ target: { addressSlot, element }, index }) => {
    const own = reading.shapes.mirrors.get(addressSlot)?.own;
    return own && !(index !== undefined && index * element.bytes >= own.start && index * element.bytes < own.end);
  });
}

/** What is written to a part would not show in a mirror's copy of it, nor the other way round. */
function seesTwice({ variant, reading: { shapes } }: Ready): boolean {
  const isWritten = (slot: number): boolean =>
    variant.compilation.written.some(({ addressSlot }) => addressSlot === slot);
  return [...shapes.mirrors].some(([whole, mirror]) =>
    [...shapes.memories].some(
      ([part, view]) => (isWritten(whole) || isWritten(part)) && mirror.copies(bufferOfView(view)),
    ),
  );
}

/** Gives an obstacle, having run nothing, if V8 has to do it. `run` launches the items from `from` up to `to`. */
export function* launchMirrored(
  ready: Ready,
  from: number,
  to: number,
  run: (ready: Ready, from: number, to: number) => Steps<Launched | Obstacle>,
): Steps<Launched | Obstacle> {
  const { variant, reading } = ready;
  const exchanges = exchangesOf(ready, from, to);
  if (reading.loop.supervisor?.isAsync || exchanges.some(({ mirror }) => inUse.has(mirror))) return OVERLAPPING;
  if (mergesRemotely(ready)) return MERGED;
  if (seesTwice(ready)) return SEEN_TWICE;

  const items = (to - from) * variant.preconditions.positionsPerItem;
  const sparse = exchanges.filter(({ fetched, isRegular }) => {
    const bytesPerItem = SPARSE_BYTES_PER_ITEM[isRegular ? 'regular' : 'irregular'];
    return sizeOf(fetched) > Math.max(LEAST_SPARSE_BYTES, items * bytesPerItem);
  });
  for (const { mirror, fetched } of exchanges.filter((each) => !sparse.includes(each))) mirror.fetch(fetched);
  if (sparse.length > 0) {
    const bytes = sparse.reduce((sum, { fetched }) => sum + sizeOf(fetched), 0);
    const slots = sparse.flatMap((each) => each.slots);
    const touched = inspect(ready, slots, bytes, from, to, run);
    if (!touched && bytes > items * ROUND_TRIP_BYTES) return TOO_WIDE;
    for (const exchange of sparse) {
      if (touched instanceof Map) {
        exchange.fetched = without(union(exchange.slots.flatMap((slot) => touched.get(slot)!)), [exchange.mirror.own]);
        if (exchange.doubtful.length > 0) exchange.doubtful = without(exchange.fetched, exchange.covered);
      }
      exchange.mirror.fetch(exchange.fetched);
    }
  }
  if (log.enabled)
    log('%d bytes are fetched from other processes', sizeOf(exchanges.flatMap(({ fetched }) => fetched)));

  for (const { mirror } of exchanges) inUse.add(mirror);
  const changes = exchanges.map(watch);
  let launched: Launched | Obstacle | undefined;
  try {
    const checksMirror = variant.compilation.indexChecks.some(({ array }) =>
      reading.shapes.mirrors.has(array.addressSlot),
    );
    if (checksMirror && !(yield* contentsSuit(variant, reading.shapes))) return STALE;
    return (launched = yield* run(ready, from, to));
  } finally {
    for (const { mirror } of exchanges) inUse.delete(mirror);
    const hasRun = launched !== undefined && !('cause' in launched);
    // A loop that was stopped has written something too. An object that was freed during a break has no bytes.
    exchanges.forEach(({ mirror, covered }, k) => {
      if (mirror.bytes.length > 0) mirror.send(union([...(hasRun ? covered : []), ...changes[k]()]));
    });
  }
}
