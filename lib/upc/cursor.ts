import { MYTHREAD } from './identity';

/**
 * The element that a `forall` is at. Arrays of its block size find their elements from here, and need no division for
 * those of the same block. Its numbers always describe one element of this thread's, so a stale cursor is only slower.
 */
export class Cursor {
  /** A kernel takes this as a constant. */
  isActive = false;
  index: number;
  phase = 0;
  /** Where its block starts in this thread's part. */
  start = 0;

  constructor(block: number) {
    this.index = MYTHREAD * block;
  }
}

const cursors = new Map<number, Cursor>();

export function cursorFor(block: number): Cursor {
  if (!cursors.has(block)) cursors.set(block, new Cursor(block));
  return cursors.get(block)!;
}
