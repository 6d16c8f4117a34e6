/** Runs compiled code on the pool, and names the items that it handed back. */
import { addon } from '../addon';
import { CONTROL, SLOT, UNDO_BYTES } from '../compiler/frame';
import type { Ready, Variant } from './kernels';
import { LaneMemory, longestLaunch, type Update } from './merges';
import { frame } from './shapes';

/** A kernel that can bail runs this many items at a time, so that its bitmap does not grow with the range. */
const WINDOW = 1 << 23;
const NONE = 2 ** 31 - 1;

/** Times are in milliseconds. Waking a worker costs the caller about this much. */
const WORTH_SHARING = 0.008;
const SHORTEST_CHUNK = 0.002;
/** Short enough that the last chunk holds nobody up. */
const LONGEST_CHUNK = 0.2;
const CHUNKS_PER_THREAD = 16;
/** Chunks that are multiples of this share no cache line, even of bytes. */
const ALIGNED_ITEMS = 64;

const control = new Int32Array(frame.buffer, 8 * SLOT.control, 2);
let spareBitmap: Int32Array | undefined;
let undoLog = new Uint8Array(0);

export interface Crew {
  readonly threads: number;
  /** The caller asked for these threads, so even a short loop uses them. */
  readonly insists: boolean;
  readonly openMp: boolean;
}

export interface Launched {
  readonly threads: number;
  /** Every item before this has run, or is in `bailed`. */
  readonly reached: number;
  /** In rising order. */
  readonly bailed: Iterable<number> | undefined;
  /** What the lanes' own copies have to add, in the order of their positions. */
  readonly updates: Update[];
}

function chunkFor({ compilation: { lanes }, timePerPosition }: Variant, positions: number, threads: number): number {
  let chunk = positions / (threads * CHUNKS_PER_THREAD);
  if (timePerPosition) {
    const fair = Math.min(chunk, LONGEST_CHUNK / timePerPosition);
    chunk = Math.min(Math.max(fair, SHORTEST_CHUNK / timePerPosition), positions / threads);
  }
  const grain = chunk >= 4 * ALIGNED_ITEMS ? ALIGNED_ITEMS : lanes;
  return Math.ceil(chunk / grain) * grain;
}

/** Items in V8 may start other loops, so the bitmap is out of use until its last item has been read. */
function* takeBailed(bitmap: Int32Array, first: number, lowest: number, last: number): Generator<number> {
  for (let word = lowest >> 5; word <= last >> 5; word++) {
    for (let bits = bitmap[word]; bits !== 0; bits &= bits - 1) {
      const item = 32 * word + 31 - Math.clz32(bits & -bits);
      if (item <= last) yield first + item;
    }
  }
  spareBitmap = bitmap.fill(0, lowest >> 5);
}

export function launch({ variant, reading }: Ready, from: number, end: number, crew: Crew): Launched {
  const { compilation } = variant;
  const { canBail, logsStores, inOrder, preconditions, laneMemories } = compilation;
  const to = Math.min(end, from + (canBail ? WINDOW : Infinity), from + longestLaunch(compilation));
  const scale = preconditions.positionsPerItem;
  const positions = (to - from) * scale;
  const isShort = !crew.insists && positions * (variant.timePerPosition ?? Infinity) < WORTH_SHARING;
  const wanted = inOrder || isShort ? 1 : crew.threads;
  const chunk = chunkFor(variant, positions, wanted);
  const threads = Math.min(wanted, Math.ceil(positions / chunk));

  const bitmap = canBail ? (spareBitmap ??= new Int32Array(WINDOW / 32 + 2)) : undefined;
  if (bitmap) {
    control.fill(NONE);
    frame[SLOT.bailed] = addon().addressOf(bitmap);
    frame[SLOT.windowStart] = from;
  }
  if (logsStores) {
    // Pages that are never written cost nothing.
    if (undoLog.length < threads * UNDO_BYTES) undoLog = new Uint8Array(threads * UNDO_BYTES);
    frame[SLOT.undo] = addon().addressOf(undoLog);
  }

  const laneMemory = laneMemories.length > 0 ? new LaneMemory(compilation, reading.shapes, threads) : undefined;

  const started = performance.now();
  addon().launch(variant.code!, frame, from * scale, to * scale, chunk, threads, crew.openMp);
  const spent = performance.now() - started;
  const updates = laneMemory?.updates() ?? [];
  const lowest = bitmap ? control[CONTROL.lowestBailed] : NONE;
  if (lowest === NONE) {
    variant.timePerPosition = (spent * threads) / positions;
    return { threads, reached: to, bailed: undefined, updates };
  }
  spareBitmap = undefined;
  const last = Math.min(control[CONTROL.lastNeeded], to - from - 1);
  return { threads, reached: from + last + 1, bailed: takeBailed(bitmap!, from, lowest, last), updates };
}
