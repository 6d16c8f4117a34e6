/**
 * The frame is the one block of memory that a launch shares with its kernel: 8-byte slots that hold doubles, save for
 * BigInts and the control words. The slots below come first, then the captures, then values derived from them.
 */
import type { Target } from './target';

export const SLOT = {
  /** Two int32 words, counted from `windowStart`: the lowest bailed item, and the last item that still has to run. For a GPU, their address. */
  control: 0,
  /** The address of a bitmap with one bit for each item from `windowStart` on. A set bit hands the item to V8. */
  bailed: 1,
  windowStart: 2,
  /** The address of the undo logs. */
  undo: 3,
  /** The first index of each dimension, outermost first. */
  start: 4,
  count: 7,
  firstCapture: 10,
} as const;

/** The most slots that a kernel may add after the captures. */
export const MOST_DERIVED = 1024;

/** Each worker's copies of a lane's memory start at a multiple of this many elements, with as many to spare. */
export const WORKER_PADDING = 64;

export function elementsPerWorker(length: number, copies: number): number {
  return (Math.ceil((length * copies) / WORKER_PADDING) + 1) * WORKER_PADDING;
}

export const CONTROL = { lowestBailed: 0, lastNeeded: 1 } as const;

/** The size of each worker's undo log. A GPU has one for each of its threads. */
export const undoBytesFor = ({ isGpu }: Target): number => (isGpu ? 1 << 15 : 1 << 23);

/** A smaller output fits the last-level cache beside its inputs, and bypassing that is up to 1.7 times slower. */
export const LEAST_STREAMED_BYTES = 24 << 20;
