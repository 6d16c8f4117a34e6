/**
 * A mirror is a buffer that stands for memory of which other processes have parts. Only compiled code may use those
 * parts of it: each launch fetches what it will read, and sends what it wrote.
 */
import type { Interval } from './gpu/moves';

/** Intervals count bytes of the buffer, and are sorted. */
export interface Mirror {
  readonly bytes: Uint8Array;
  /** This part is the memory itself. */
  readonly own: Interval;
  /** Whether this buffer is one of the other parts, of which the mirror has only a copy. */
  copies(buffer: ArrayBufferLike): boolean;
  fetch(intervals: readonly Interval[]): void;
  send(intervals: readonly Interval[]): void;
}

const mirrors = new WeakMap<ArrayBufferLike, Mirror>();

/** Each view of the buffer must start at its first byte. */
export function markMirror(buffer: ArrayBuffer, mirror: Mirror): void {
  mirrors.set(buffer, mirror);
}

export function mirrorOf(buffer: ArrayBufferLike): Mirror | undefined {
  return mirrors.get(buffer);
}

/** Counts the single elements that V8 has moved, where a kernel would have used a mirror. */
export const roundTrips = { count: 0 };

/** Lets code take one way in V8 and another in a kernel, which is shown `IN_KERNEL` in its place. */
export const ENGINE: { readonly isKernel: boolean } = { isKernel: false };
export const IN_KERNEL: typeof ENGINE = { isKernel: true };
