/** Runs a kernel's inspector, to learn which elements of some mirrors a launch will touch. */
import type { Lowered } from '../compiler/lower';
import { Unsupported, type Obstacle } from '../compiler/obstacle';
import { accessesIn, arrayOf } from '../compiler/ir/ir';
import { Aliases } from '../compiler/passes/aliases';
import { inspectorOf, listingOf } from '../compiler/passes/inspector';
import type { Memory } from '../compiler/world';
import type { Interval } from './gpu/moves';
import type { Ready } from './kernels';
import type { Launched } from './launch';
import { log } from './log';
import { Call } from './reading';
import { frame } from './shapes';
import { atOnce, type Steps } from './steps';
import { Variants } from './variants';

/** Listing an element, and asking for it by its place, costs about as much as moving this many bytes in bulk. */
const BYTES_PER_LISTED = 64;
const MOST_LISTED = 1 << 22;
/** So that the count cannot wrap: each item that finds the list full adds one to it. */
const MOST_ITEMS = 2 ** 30;

interface Inspector {
  readonly mirrors: readonly Memory[];
  readonly reads: readonly Memory[];
  readonly variants: Variants;
}

type Run = (ready: Ready, from: number, to: number) => Steps<Launched | Obstacle>;

/** By the slots of the mirrors that they list. */
const inspectors = new WeakMap<Lowered, Map<string, Inspector>>();

function inspectorFor(lowered: Lowered, slots: readonly number[]): Inspector {
  if (!inspectors.has(lowered)) inspectors.set(lowered, new Map());
  const known = inspectors.get(lowered)!;
  const key = slots.join();
  if (!known.has(key)) {
    const arrays = new Set(accessesIn(lowered.kernel.root.body).map(arrayOf));
    const mirrors = [...arrays].filter(({ addressSlot }) => slots.includes(addressSlot));
    const { kernel, reads } = inspectorOf(lowered.kernel, mirrors);
    known.set(key, { mirrors, reads, variants: new Variants({ ...lowered, kernel, exclusive: [] }) });
  }
  return known.get(key)!;
}

/** Says whether every item ran. */
function ran({ variants }: Inspector, ready: Ready, from: number, to: number, run: Run): boolean {
  const { loop, shapes } = ready.reading;
  const wanted = {
    // Items meet only in the lists, at places that they take atomically.
    loop: { ...loop, options: { ...loop.options, independent: true }, streamed: undefined },
    call: new Call(Infinity, Infinity),
    target: ready.variant.request.target,
    mayCompile: true,
  };
  const variant = atOnce(variants.find(wanted, shapes, false))!;
  atOnce(variants.build(variant, loop));
  while (from < to) {
    const launched = atOnce(run({ ...ready, variant }, from, to));
    if ('cause' in launched || launched.bailed) return false;
    for (const update of launched.updates) update.apply();
    from = launched.reached;
  }
  return true;
}

/**
 * Gives the bytes of each slot's mirror, outside its own part. Gives `'dense'` if they are too many to beat moving
 * `bytes` in bulk, and nothing if they cannot be known. The other mirrors must have been fetched.
 */
export function inspect(
  ready: Ready,
  slots: readonly number[],
  bytes: number,
  from: number,
  to: number,
  run: Run,
): Map<number, Interval[]> | 'dense' | undefined {
  const { lowered, preconditions } = ready.variant;
  const { loop, shapes } = ready.reading;
  // A supervisor would count its items as progress, and another kernel need not make the same draws.
  if (loop.supervisor || lowered.drawsRandom || to - from > MOST_ITEMS) return undefined;
  const inspector = inspectorFor(lowered, slots);
  const aliases = new Aliases(lowered.kernel, frame);
  if (inspector.reads.some((array) => aliases.isWritten(array) || slots.includes(array.addressSlot))) return undefined;

  const lists = inspector.mirrors.map((array) => {
    const listing = listingOf(array);
    const { own } = shapes.mirrors.get(array.addressSlot)!;
    const indices = new Float64Array(Math.min(MOST_LISTED, Math.ceil(bytes / BYTES_PER_LISTED)));
    const count = new Int32Array(1);
    shapes.provide(listing.indices, indices);
    shapes.provide(listing.count, count);
    frame[listing.ownStartSlot] = Math.ceil(own.start / array.element.bytes);
    frame[listing.ownEndSlot] = Math.floor(own.end / array.element.bytes);
    return { array, indices, count };
  });
  try {
    if (!ran(inspector, ready, from, to, run)) return undefined;
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  } finally {
    // The two kernels derive their values into the same slots.
    preconditions.admit(frame);
  }
  if (lists.some(({ indices, count }) => count[0] > indices.length)) return 'dense';

  log('an inspector listed the elements to fetch');
  const touched = new Map<number, Interval[]>(slots.map((slot) => [slot, []]));
  for (const { array, indices, count } of lists) {
    const size = array.element.bytes;
    const intervals = touched.get(array.addressSlot)!;
    for (const index of indices.subarray(0, count[0]).sort())
      intervals.push({ start: index * size, end: (index + 1) * size });
  }
  return touched;
}
