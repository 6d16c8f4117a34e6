/** `forall` is `parallelFor` over this thread's own indices, through a wrapper where they are not one stretch. */
import { plainJob, type Pass } from '../dispatch/job';
import { checkLoop, type Options } from '../dispatch/loop';
import { wrap } from '../dispatch/loops/wrappers';
import { complete } from '../dispatch/run';
import { siteOf } from '../dispatch/site';
import { invalidType } from '../errors';
import type { Body, Extent, Tuple } from '../types';
import { dealingOf, ownerOf, type AffinityFunction } from './affinity';
import { SharedArray } from './array';
import { checkHasCompany, scope } from './barriers';
import { cursorFor } from './cursor';
import { upcError } from './errors';
import { MYTHREAD, THREADS } from './identity';
import { freedError } from './objects';

export type Affinity = SharedArray | AffinityFunction | 'continue';

interface Stretch {
  readonly start: number;
  readonly end: number;
}

/** The user's body and options, over a range. */
type Over = (range: Stretch | Stretch[]) => Pass;

function run(pass: Pass): void {
  complete({ job: plainJob(pass), result: () => {} });
}

function testEach(over: Over, range: Stretch, affinity: AffinityFunction): void {
  run(
    wrap(over(range), {
      name: 'forall tested',
      values: { affinity, ownerOf, me: MYTHREAD },
      write: ({ call }) => `if (ownerOf(affinity(i0)) === me) ${call('i0')};`,
    }),
  );
}

/** An item is one phase of one of this thread's blocks. */
function walkBlocks(over: Over, { start, end }: Stretch, block: number): void {
  const [first, period] = [MYTHREAD * block, THREADS * block];
  const rounds = { start: Math.floor((start - first - block) / period) + 1, end: Math.ceil((end - first) / period) };
  const [lowest, highest] = [first + rounds.start * period, first + (rounds.end - 1) * period];
  const isOne = rounds.end - rounds.start <= 1;
  const phases = { start: isOne ? Math.max(0, start - lowest) : 0, end: isOne ? Math.min(block, end - lowest) : block };
  const isRagged = !isOne && (lowest < start || highest + block > end);
  const phase = block === 1 ? '0' : 'i1';
  const cursor = cursorFor(block);
  const pass = wrap(over(block === 1 ? rounds : [rounds, phases]), {
    name: `forall ${isRagged}`,
    values: { cursor, first, period, block, start, end },
    // An item leaves the cursor as it found it, so a kernel keeps it in registers and has nothing to write back.
    write: ({ call }) => `
      const i = first + i0 * period + ${phase};
      const { index, phase, start: at } = cursor;
      cursor.index = i; cursor.phase = ${phase}; cursor.start = i0 * block;
      ${isRagged ? 'if (i >= start && i < end)' : ''} ${call('i')};
      cursor.index = index; cursor.phase = phase; cursor.start = at;`,
  });
  cursor.isActive = true;
  try {
    run(pass);
  } finally {
    cursor.isActive = false;
  }
}

function runOwn(over: Over, range: Stretch, affinity: SharedArray | AffinityFunction): void {
  const dealing = range.start < range.end ? dealingOf(affinity) : { block: 0 };
  const array = dealing?.array;
  if (array && !array.window.object.isLive) throw freedError();
  const isOutside = range.start < range.end && (range.start < 0 || range.end > (array?.length ?? Infinity));
  if (isOutside && affinity instanceof SharedArray) {
    const message = `The indices from ${range.start} up to ${range.end} are not all in an array of length ${affinity.length}`;
    throw upcError('ERR_UPC_OUT_OF_BOUNDS', message, RangeError);
  }
  if (!dealing || isOutside) testEach(over, range, affinity as AffinityFunction);
  else if (dealing.block > 0 && THREADS > 1) walkBlocks(over, range, dealing.block);
  else run(over(MYTHREAD === 0 ? range : { start: 0, end: 0 }));
}

/**
 * Calls `body` for each index that has affinity to this thread, as `parallelFor` would. There is no barrier before or
 * after. Inside another `forall` that has an affinity, it runs every index.
 */
export function forall<Args extends Tuple = []>(
  n: Extent,
  affinity: Affinity,
  body: NoInfer<Body<number, Args>>,
  options?: Options<Args>,
): void {
  if (Array.isArray(n)) throw invalidType('n', 'a count or { start, end }', n);
  if (affinity !== 'continue' && typeof affinity !== 'function' && !(affinity instanceof SharedArray))
    throw invalidType('affinity', "a shared array, a function or 'continue'", affinity);
  const over = (range: Extent | Stretch[]): Pass => {
    const loop = checkLoop(forall, range, body, options);
    return { loop, site: siteOf(loop) };
  };
  const whole = over(n);
  if (affinity === 'continue' || scope.isInForall) return run(whole);
  checkHasCompany('forall');
  const { starts, total } = whole.loop;
  scope.isInForall = true;
  try {
    runOwn(over, { start: starts[0], end: starts[0] + total }, affinity);
  } finally {
    scope.isInForall = false;
  }
}
