/**
 * A call's work is written once, as a generator, for the blocking and the promise forms alike. It yields wherever other
 * JavaScript may run: nothing, to offer a break, or a promise, to wait. A wait may end early, so the waiter loops.
 * Only promise calls are given anything to wait for. A call that is given up is left by `return`, so only `finally` runs.
 */
export type Steps<T = void> = Generator<Promise<unknown> | undefined, T, void>;

/** Few enough plain elements to take some tens of microseconds. */
export const BATCH = 2048;

/** Runs steps that have nothing to wait for, with no breaks. */
export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

export function* inBatches(count: number, each: (from: number, to: number) => void, size = BATCH): Steps {
  for (let from = 0; from < count; from += size) {
    if (from > 0) yield;
    each(from, Math.min(count, from + size));
  }
}

export function* someInBatches(count: number, test: (k: number) => boolean): Steps<boolean> {
  for (let from = 0; from < count; from += BATCH) {
    if (from > 0) yield;
    if (someOf(from, Math.min(count, from + BATCH), test)) return true;
  }
  return false;
}

function someOf(from: number, to: number, test: (k: number) => boolean): boolean {
  for (let k = from; k < to; k++) if (test(k)) return true;
  return false;
}
