/**
 * Runs a range a part at a time. Each part may be compiled anew, so what held of the first need not hold of the next.
 */
import type { Objection, Pass, Runner, Strategy } from '../job';
import { threadsFor, type Loop } from '../loop';
import type { Steps } from '../steps';

/** From this many items on, a pure body is combined where it is computed, with no buffer between. */
export const WORTH_FUSING = 1 << 18;
export const NOT_FUSED = { cause: 'it is not pure enough', remedy: '' };

class Stop {
  constructor(readonly item: number) {}
}

/** Runs a pass, and asks before each item that V8 is to run. Gives the first item that has not run. */
function* runWhile(
  runner: Runner,
  pass: Pass,
  from: number,
  mayRunInV8?: (item: number) => Steps<boolean>,
): Steps<number> {
  try {
    yield* runner(pass, from, function* (item) {
      if (!mayRunInV8 || !(yield* mayRunInV8(item))) throw new Stop(item);
    });
    return pass.loop.total;
  } catch (error) {
    if (error instanceof Stop) return error.item;
    throw error;
  }
}

/** For a pass that calls a pure body out of order, which V8 must not do. */
export function* ranCompiled(runner: Runner, pass: Pass): Steps<boolean> {
  return (yield* runWhile(runner, pass, 0)) === pass.loop.total;
}

/** A body's values go through a buffer of about this many doubles for each thread, which stays in the cache. */
const WINDOW = 1 << 16;
/** For a body whose data is copied for each window, and for a GPU. */
const LONG_WINDOW = 1 << 24;
const LONGEST_ROW = 1 << 24;
const MOST_SPARE_BUFFERS = 3;

/** Whole rows of the outermost dimension, as a range that starts at zero there. */
export interface Window {
  readonly range: Pick<Loop, 'starts' | 'counts' | 'reach'>;
  /** What to add to the outermost index. */
  readonly base: number;
  /** The position of its first item in the whole range, the first item that is left to do, and its length. */
  readonly position: number;
  readonly from: number;
  readonly length: number;
}

export const LONG_ROWS = {
  cause: `each value of its first index has over ${LONGEST_ROW} items`,
  remedy: 'reduce over one flat index',
};

export function fitsWindows({ counts }: Loop): boolean {
  return counts.slice(1).reduce((a, b) => a * b, 1) <= LONGEST_ROW;
}

/** The window that starts with an item's row. The item may be the one past the end. */
function windowAt({ starts, counts }: Loop, item: number, wanted: number): Window {
  const row = counts.slice(1).reduce((a, b) => a * b, 1) || 1;
  const first = Math.floor(item / row);
  const count = Math.min(Math.ceil(wanted / row), counts[0] - first);
  const range = {
    starts: [0, ...starts.slice(1)],
    counts: [count, ...counts.slice(1)],
    reach: (items: number) => first * row + items,
  };
  return {
    range,
    base: starts[0] + first,
    position: first * row,
    from: item - first * row,
    length: range.counts.reduce((a, b) => a * b),
  };
}

const spareBuffers: Float64Array[] = [];

/** Its contents are left over from other loops. */
export function takeBuffer(length: number): Float64Array {
  const at = spareBuffers.findIndex((buffer) => buffer.length >= length && buffer.length <= 4 * length);
  return at < 0 ? new Float64Array(Math.ceil(length)) : spareBuffers.splice(at, 1)[0];
}

export function returnBuffer(buffer: Float64Array): void {
  if (buffer.length <= 16 * WINDOW && spareBuffers.unshift(buffer) > MOST_SPARE_BUFFERS) spareBuffers.pop();
}

export interface Buffering {
  /** Puts the body's value for each item of the window in the buffer. */
  passOf(window: Window, values: Float64Array): Pass;
  readonly objection: Objection;
  /** Takes some of the values. It is called before an item runs in V8, as that may throw, or read earlier results. */
  consume(window: Window, values: Float64Array, from: number, to: number): Steps;
  /** Runs the rest of the range with no buffer, if a window is refused. */
  finishInV8(from: number): Steps;
}

/** The body's values go to a buffer, a window at a time, and are combined from there. */
export function throughBuffer({ loop }: Pass, from: number, buffering: Buffering): Strategy {
  let wanted = WINDOW * threadsFor(loop);
  let window = windowAt(loop, from, wanted);
  let values = takeBuffer(window.length);
  let isAccepted = false;
  return {
    ...buffering.passOf(window, values),
    objection(compilation, lowered) {
      if (lowered.transfers.tables.length > 0 || compilation.gpu) wanted = LONG_WINDOW;
      const obstacle = buffering.objection(compilation, lowered);
      isAccepted = !obstacle;
      return obstacle;
    },
    *run(runner) {
      for (;;) {
        let consumed = window.from;
        const consumeUpTo = function* (item: number): Steps<boolean> {
          yield* buffering.consume(window, values, consumed, item);
          consumed = item;
          return isAccepted;
        };
        const reached = yield* runWhile(runner, buffering.passOf(window, values), window.from, consumeUpTo);
        yield* consumeUpTo(reached);
        const item = window.position + reached;
        if (reached < window.length) return yield* buffering.finishInV8(item);
        if (item === loop.total) return returnBuffer(values);
        window = windowAt(loop, item, wanted);
        if (values.length < window.length) values = takeBuffer(window.length);
        isAccepted = false;
      }
    },
  };
}
