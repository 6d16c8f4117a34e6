/**
 * `parallelReduce`. Regrouped values are taken in blocks of 4,096 by position. A block has `lanes` running totals, and
 * each value joins the one of its position modulo `lanes`. The totals then join the result, in order.
 */
import { asCaptured, leaveToV8, plainJob, type Job, type Pass, type Strategy, type Work } from '../job';
import type { Steps } from '../steps';
import {
  accumulate,
  ARITHMETIC,
  isNumberLike,
  MAY_NOT_BE_NUMBER,
  NOT_REGROUPED,
  operatorOf,
  unexpected,
  type Combine,
} from './combiners';
import {
  fitsWindows,
  LONG_ROWS,
  NOT_FUSED,
  ranCompiled,
  returnBuffer,
  takeBuffer,
  throughBuffer,
  WORTH_FUSING,
  type Window,
} from './windows';
import { runStep, wrap, type Vocabulary } from './wrappers';

const BLOCK = 4096;
const LANES = 32;
const FUSED_ITEMS = 1 << 26;
const SPARES_TAIL = 1 << 22;
/** For values that are not numbers, whose totals V8 has to combine. */
const LEAST_BLOCK = 16;
const MOST_BLOCKS = 1024;

/** The totals of a sum, and of a product. Both are arrays of doubles to V8. */
const BLANKS = [-0, 1].map((identity) => Array.from({ length: LANES }, () => 0.5).fill(identity));

type Numeric = (a: number, b: number) => number;

/** Takes values one at a time, or whole blocks' totals. */
export class Folder {
  /** False once a value has turned up that cannot be regrouped. */
  isGrouping = true;
  /** Those that no value has reached yet hold the identity, if there is one. */
  readonly totals: number[];
  /** How many values of the present block have come. */
  pending = 0;

  constructor(
    private result: unknown,
    private readonly combine: Combine,
    readonly lanes: number,
    readonly regroup: Numeric,
    private readonly identity = 0.5,
  ) {
    this.totals = (lanes === 1 ? [identity] : BLANKS[identity === 1 ? 1 : 0]).slice();
  }

  feed(given: unknown): void {
    if (!this.isGrouping || (typeof given !== 'number' && !(this.lanes > 1 && isNumberLike(given)))) {
      this.isGrouping = false;
      this.result = this.combine(this.finish(), given);
      return;
    }
    const { totals } = this;
    const value = +(given as number);
    const at = this.pending;
    const lane = at & (this.lanes - 1);
    totals[lane] = at === lane ? value : this.regroup(totals[lane], value);
    if ((this.pending = at + 1) === BLOCK) this.finish();
  }

  /** What `feed` does for numbers, without boxing each. They must not run past the end of the present block. */
  feedNumbers(values: Float64Array, from: number, to: number): void {
    const { totals, lanes, regroup } = this;
    for (let k = from, at = this.pending; k < to; k++, at++) {
      const lane = at & (lanes - 1);
      totals[lane] = at === lane ? values[k] : regroup(totals[lane], values[k]);
    }
    this.pending += to - from;
    if (this.pending === BLOCK) this.finish();
  }

  join(totals: Float64Array | readonly number[], count: number): void {
    let result = this.result as number;
    if (this.lanes > 1 && totals !== this.totals)
      result = accumulate(this.regroup, result, totals as Float64Array, count);
    else for (let k = 0; k < count; k++) result = this.regroup(result, totals[k]);
    this.result = result;
  }

  /** Goes back to the start of the present block. */
  rewind(): void {
    for (let lane = Math.min(this.pending, this.lanes) - 1; lane >= 0; lane--) this.totals[lane] = this.identity;
    this.pending = 0;
  }

  finish(): unknown {
    this.join(this.totals, Math.min(this.pending, this.lanes));
    this.rewind();
    return this.result;
  }
}

function totalLane(
  block: number,
  lane: number,
  totals: Float64Array,
  values: Float64Array,
  first: number,
  lanes: number,
  combine: Numeric,
): void {
  const start = first + block * 4096 + lane;
  let total = values[start];
  for (let k = lanes; k < 4096; k += lanes) total = combine(total, values[start + k]);
  totals[block * lanes + lane] = typeof total === 'number' ? total : NaN;
}

function* foldBuffer(user: Pass, folder: Folder, values: Float64Array, from: number, to: number): Steps {
  const { lanes, regroup } = folder;
  const first = Math.min(to, from + ((BLOCK - folder.pending) % BLOCK));
  const blocks = Math.floor((to - first) / BLOCK);
  asCaptured(user, () => folder.feedNumbers(values, from, first));
  if (blocks > 0) {
    const totals = takeBuffer(blocks * lanes);
    yield* runStep(user, [blocks, lanes], totalLane, [totals, values, first, lanes, regroup]);
    asCaptured(user, () => {
      // A NaN from the user's own `combine` may stand for a value that is no number.
      if (lanes > 1 || !totals.subarray(0, blocks).includes(NaN)) folder.join(totals, blocks * lanes);
      else for (let k = first; k < first + blocks * BLOCK; k += BLOCK) folder.feedNumbers(values, k, k + BLOCK);
    });
    returnBuffer(totals);
  }
  asCaptured(user, () => folder.feedNumbers(values, first + blocks * BLOCK, to));
}

function buffered(
  user: Pass,
  folder: Folder,
  combine: Combine,
  identity: number | undefined,
  from: number,
  feeding: Job,
): Strategy {
  const { starts, counts, total } = user.loop;
  const passOf = ({ range, base }: Window, values: Float64Array): Pass =>
    wrap(user, {
      name: `buffer ${identity === undefined}`,
      range,
      values: {
        values,
        base,
        combine,
        identity,
        unexpected,
        start1: starts[1],
        count1: counts[1],
        start2: starts[2],
        count2: counts[2],
      },
      write({ indices: [outer, ...inner], call }) {
        const position = inner.reduce(
          (before, index, k) => `(${before}) * count${k + 1} + (${index} - start${k + 1})`,
          outer,
        );
        const number =
          identity === undefined ? `typeof value === 'number' ? value : unexpected()` : 'combine(identity, value)';
        return `const value = ${call(`base + ${outer}`, ...inner)}; values[${position}] = ${number};`;
      },
    });
  return throughBuffer(user, from, {
    passOf,
    objection: ({ hasOpaqueBails }) => (hasOpaqueBails ? MAY_NOT_BE_NUMBER : undefined),
    consume: (_, values, first, end) => foldBuffer(user, folder, values, first, end),
    finishInV8: (item) => leaveToV8(feeding, item, total),
  });
}

/** An item is one lane of one block. That runs the body out of order, so it must have no effects at all. */
function fused(user: Pass, folder: Folder, combine: Combine, identity: number, from: number, feeding: Job): Strategy {
  const { starts, total } = user.loop;
  const start = from - (from % BLOCK);
  // Whole blocks need no test of each index. In a long range, the rest is too little to matter.
  const end = total - start < SPARES_TAIL ? total : total - (total % BLOCK);
  const totals = takeBuffer((Math.min(FUSED_ITEMS, total) / BLOCK + 1) * LANES);
  const passOf = (position: number, count: number): Pass =>
    wrap(user, {
      name: 'fused',
      range: {
        starts: [0, 0],
        counts: [Math.ceil(count / BLOCK), LANES],
        reach: (lanes) => position + (lanes * BLOCK) / LANES,
      },
      values: { totals, combine, identity, first: starts[0] + position, end: starts[0] + position + count },
      write: ({ call }) => `
        let total = identity;
        for (let k = 0; k < ${BLOCK}; k += ${LANES}) {
          const i = first + i0 * ${BLOCK} + i1 + k;
          if (i < end) total = combine(total, ${call('i')});
        }
        totals[i0 * ${LANES} + i1] = total;`,
    });
  return {
    ...passOf(start, Math.min(FUSED_ITEMS, end - start)),
    objection: ({ canBail, hasOpaqueBails, written, lanes, inOrder, gpu }) =>
      // On a GPU even `Math.sin` can bail, for a huge argument.
      (gpu ? hasOpaqueBails : canBail || lanes === 1) || written.length > 1 || inOrder ? NOT_FUSED : undefined,
    *run(runner) {
      for (let position = start; position < end; position += FUSED_ITEMS) {
        const pass = passOf(position, Math.min(FUSED_ITEMS, end - position));
        if (!(yield* ranCompiled(runner, pass))) return yield* leaveToV8(feeding, Math.max(position, from), total);
        if (position === start) folder.rewind();
        folder.join(totals, pass.loop.total);
      }
      yield* leaveToV8(feeding, end, total);
      returnBuffer(totals);
    },
  };
}

function groupingJob(user: Pass, folder: Folder, combine: Combine, identity: number | undefined): Job {
  const { loop } = user;
  const operator = identity === undefined ? undefined : identity === 1 ? '*' : '+';
  // V8 needs the usual case spelt out, or it boxes each value.
  const write = ({ indices, call }: Vocabulary): string => `
    const value = ${call(...indices)};
    if (${!operator} || typeof value !== 'number' || !folder.isGrouping) return folder.feed(value);
    folder.totals[folder.pending & ${LANES - 1}] ${operator ?? ''}= value;
    if (++folder.pending === ${BLOCK}) folder.finish();`;
  const feeding = plainJob(wrap(user, { name: operator ?? 'feed', values: { folder }, write }), user);
  return {
    ...feeding,
    *strategies(from) {
      const obstacle = !folder.isGrouping ? MAY_NOT_BE_NUMBER : fitsWindows(loop) ? undefined : LONG_ROWS;
      if (obstacle) return yield { ...user, objection: () => obstacle, *run() {} };
      const mayFuse = identity !== undefined && loop.counts.length === 1 && loop.total >= WORTH_FUSING;
      if (mayFuse) yield fused(user, folder, combine, identity, from, feeding);
      yield buffered(user, folder, combine, identity, from, feeding);
    },
  };
}

/** How the values are grouped, or nothing if they are taken in order. */
export function folderFor(
  { loop }: Pass,
  combine: Combine,
  initial: unknown,
): { folder: Folder; identity?: number } | undefined {
  if (typeof initial !== 'number') return undefined;
  const operator = operatorOf(combine);
  if (operator === '+' || operator === '*') {
    const { identity, apply } = ARITHMETIC[operator];
    return { folder: new Folder(initial, combine, LANES, apply, identity), identity };
  }
  return loop.options.associative && !operator
    ? { folder: new Folder(initial, combine, 1, combine as Numeric) }
    : undefined;
}

/** For values of any type, such as BigInts and objects. An item totals one block, so every engine groups alike. */
function inBlocks(user: Pass, combine: Combine, initial: unknown): Work {
  const { starts, counts, total } = user.loop;
  const size = Math.max(LEAST_BLOCK, Math.ceil(total / MOST_BLOCKS));
  const blocks = Math.ceil(total / size);
  // An empty range is compiled as if it had one item.
  const totals = new Array<unknown>(blocks || 1).fill(undefined);
  const indices = counts.map((_, k) => {
    const inner = counts.slice(k + 1).map((_, after) => `count${k + 1 + after}`);
    const quotient = inner.length > 0 ? `Math.floor(at / (${inner.join(' * ')}))` : 'at';
    return `start${k} + ${k > 0 ? `${quotient} % count${k}` : quotient}`;
  });
  const extents = Object.fromEntries(
    counts.flatMap((count, k) => [
      [`start${k}`, starts[k]],
      [`count${k}`, count],
    ]),
  );
  const pass = wrap(user, {
    name: 'blocks',
    range: { starts: [0], counts: [blocks], reach: (done) => done * size },
    values: { totals, combine, size, end: total, ...extents },
    write: ({ call }) => `
      const valueAt = (at) => ${call(...indices)};
      let total = valueAt(i0 * size);
      for (let k = 1; k < size; k++) if (i0 * size + k < end) total = combine(total, valueAt(i0 * size + k));
      totals[i0] = total;`,
  });
  return {
    job: { ...plainJob(pass), combine },
    result: () => totals.slice(0, blocks).reduce((result, each) => combine(result, each), initial),
  };
}

export function reduce(user: Pass, combine: Combine, initial: unknown): Work {
  if (user.loop.options.associative && typeof initial !== 'number') return inBlocks(user, combine, initial);
  const grouping = folderFor(user, combine, initial);
  if (grouping) {
    const { folder, identity } = grouping;
    const job = groupingJob(user, folder, combine, identity);
    return { job: identity === undefined ? { ...job, combine } : job, result: () => folder.finish() };
  }
  // The compiler finds for itself whether this is a reduction that any order gives the same.
  const state = { result: initial };
  const write = ({ indices, call }: Vocabulary): string =>
    `const value = ${call(...indices)}; state.result = combine(state.result, value);`;
  const job = plainJob(
    wrap(user, { name: 'reduce', values: { state, combine }, write, carrying: NOT_REGROUPED }),
    user,
  );
  return { job: operatorOf(combine) ? job : { ...job, combine }, result: () => state.result };
}
