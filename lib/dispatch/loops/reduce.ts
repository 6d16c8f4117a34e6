/**
 * `parallelReduce`. Regrouped values are taken in blocks of 4,096 by position. A block has `lanes` running totals, and
 * each value joins the one of its position modulo `lanes`. The totals then join the result, in order.
 */
import type { Compilation } from '../../compiler';
import { plainJob, type Job, type Pass, type Strategy } from '../job';
import { runJob } from '../run';
import {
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
  runStep,
  returnBuffer,
  takeBuffer,
  windowAt,
  wrap,
  type Vocabulary,
  type Window,
} from './wrappers';

const BLOCK = 4096;
const LANES = 32;
/** From this many items on, a light body is summed where it is computed, with no buffer between. */
const WORTH_FUSING = 1 << 18;
const FUSED_ITEMS = 1 << 24;
/** In cycles for sixteen items. A dearer body gains nothing from fusing, and keeps its interior without it. */
const LIGHT_BODY = 40;
const NOT_FUSED = { cause: 'it is not light and pure', remedy: '' };

type Numeric = (a: number, b: number) => number;

/** Takes values one at a time, or whole blocks' totals. */
export class Folder {
  position = 0;
  /** False once a value has turned up that cannot be regrouped. */
  isGrouping = true;
  private readonly totals: number[];
  private pending = 0;

  constructor(
    private result: unknown,
    private readonly combine: Combine,
    readonly lanes: number,
    readonly regroup: Numeric,
  ) {
    this.totals = new Array<number>(lanes).fill(0.5);
  }

  feed(given: unknown): void {
    if (!this.isGrouping || (typeof given !== 'number' && !(this.lanes > 1 && isNumberLike(given)))) {
      this.isGrouping = false;
      this.result = this.combine(this.finish(), given);
      return;
    }
    const { totals } = this;
    const [value, at] = [+(given as number), this.position % BLOCK];
    const lane = at & (this.lanes - 1);
    totals[lane] = at === lane ? value : this.regroup(totals[lane], value);
    this.pending++;
    if (++this.position % BLOCK === 0) this.finish();
  }

  join(totals: ArrayLike<number>, count: number): void {
    let result = this.result as number;
    for (let k = 0; k < count; k++) result = this.regroup(result, totals[k]);
    this.result = result;
  }

  /** Goes back to the start of the present block. */
  rewind(): void {
    this.position -= this.pending;
    this.pending = 0;
  }

  finish(): unknown {
    this.join(this.totals, Math.min(this.pending, this.lanes));
    this.pending = 0;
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
  totals[block * lanes + lane] = total;
}

function foldBuffer(user: Pass, folder: Folder, values: Float64Array, from: number, to: number): void {
  while (from < to && folder.position % BLOCK !== 0) folder.feed(values[from++]);
  const blocks = folder.isGrouping ? Math.floor((to - from) / BLOCK) : 0;
  const totals = new Float64Array(blocks * folder.lanes);
  if (blocks > 0)
    runStep(user, [blocks, folder.lanes], totalLane, [totals, values, from, folder.lanes, folder.regroup]);
  folder.join(totals, totals.length);
  folder.position += blocks * BLOCK;
  for (from += blocks * BLOCK; from < to; from++) folder.feed(values[from]);
}

const objectToStrangers = ({ hasOpaqueBails }: Compilation) => (hasOpaqueBails ? MAY_NOT_BE_NUMBER : undefined);

/** The body's values go to a buffer, a window at a time, and are folded from there. */
function buffered(user: Pass, folder: Folder, combine: Combine, identity: number | undefined, from: number): Strategy {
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
  const first = windowAt(user.loop, from);
  const values = takeBuffer(first.length);
  return {
    ...passOf(first, values),
    objection: objectToStrangers,
    run(runner) {
      for (let item = from; item < total;) {
        const window = windowAt(user.loop, item);
        runner(passOf(window, values), window.from);
        foldBuffer(user, folder, values, window.from, window.length);
        item = window.position + window.length;
      }
      returnBuffer(values);
    },
  };
}

/** An item is one lane of one block. That runs the body out of order, so it must have no effects at all. */
function fused(user: Pass, folder: Folder, combine: Combine, identity: number, from: number): Strategy {
  const { starts, total } = user.loop;
  const start = from - (from % BLOCK);
  const totals = takeBuffer((Math.min(FUSED_ITEMS, total) / BLOCK + 1) * LANES);
  const passOf = (position: number, count: number): Pass =>
    wrap(user, {
      name: 'fused',
      range: { starts: [0, 0], counts: [Math.ceil(count / BLOCK), LANES] },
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
    ...passOf(start, Math.min(FUSED_ITEMS, total - start)),
    objection: ({ canBail, written, lanes, cost, inOrder }) =>
      canBail || written.length > 1 || inOrder || lanes === 1 || cost > LIGHT_BODY ? NOT_FUSED : undefined,
    run(runner) {
      folder.rewind();
      for (let position = start; position < total; position += FUSED_ITEMS) {
        const pass = passOf(position, Math.min(FUSED_ITEMS, total - position));
        runner(pass, 0);
        folder.join(totals, pass.loop.total);
      }
      returnBuffer(totals);
    },
  };
}

function groupingJob(user: Pass, folder: Folder, combine: Combine, identity: number | undefined): Job {
  const { loop } = user;
  const feeding = plainJob(
    wrap(user, { name: 'feed', values: { folder }, write: ({ indices, call }) => `folder.feed(${call(...indices)});` }),
    user,
  );
  return {
    ...feeding,
    strategies(from) {
      if (!folder.isGrouping || !fitsWindows(loop)) return [{ ...user, objection: () => MAY_NOT_BE_NUMBER, run() {} }];
      const mayFuse = identity !== undefined && loop.counts.length === 1 && loop.total >= WORTH_FUSING;
      return [
        ...(mayFuse ? [fused(user, folder, combine, identity, from)] : []),
        buffered(user, folder, combine, identity, from),
      ];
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
    return { folder: new Folder(initial, combine, LANES, apply), identity };
  }
  return loop.options.associative && !operator
    ? { folder: new Folder(initial, combine, 1, combine as Numeric) }
    : undefined;
}

export function reduce(user: Pass, combine: Combine, initial: unknown): unknown {
  const grouping = folderFor(user, combine, initial);
  if (grouping) {
    runJob(groupingJob(user, grouping.folder, combine, grouping.identity));
    return grouping.folder.finish();
  }
  // The compiler finds for itself whether this is a reduction that any order gives the same.
  const state = { result: initial };
  const write = ({ indices, call }: Vocabulary): string =>
    `const value = ${call(...indices)}; state.result = combine(state.result, value);`;
  runJob(plainJob(wrap(user, { name: 'reduce', values: { state, combine }, write, carrying: NOT_REGROUPED }), user));
  return state.result;
}
