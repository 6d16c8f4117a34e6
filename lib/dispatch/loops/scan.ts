/**
 * `parallelScan`. Regrouped values are taken in blocks of 64 by position. Within a block, each prefix goes on from the
 * one before. A block starts from the start of the last one combined with that block's own total.
 */
import { LEAST_STREAMED_BYTES } from '../../compiler/frame';
import { asCaptured, leaveToV8, plainJob, type Job, type Pass, type Strategy } from '../job';
import { threadsFor } from '../loop';
import { inBatches, type Steps } from '../steps';
import {
  accumulate,
  ARITHMETIC,
  isNumberLike,
  isOriginal,
  MAY_NOT_BE_NUMBER,
  NOT_REGROUPED,
  operatorOf,
  unexpected,
  type Combine,
} from './combiners';
import { deviceOf } from '../gpu/choice';
import { hostSideOf } from '../gpu/residents';
import { byteLengthOf, lengthOf } from '../intrinsics';
import { NOT_FUSED, ranCompiled, returnBuffer, takeBuffer, throughBuffer, WORTH_FUSING, type Window } from './windows';
import { runStep, wrap, type Vocabulary } from './wrappers';

const BLOCK = 64;
/** For each thread. Few enough that a window is still in the cache when it is read for the second time. */
const FUSED_BLOCKS = 1 << 12;
const GPU_BLOCKS = 1 << 18;
/** The opening launch repeats one window's work. */
const FEWEST_WINDOWS = 8;
/** In cycles for a block. A dearer body is better computed once, on lanes, into a buffer. */
const LIGHT_BLOCK = 140;

type Numeric = (a: number, b: number) => number;
type Output = Record<number, unknown>;

export class Scanner {
  /** How many values of the present block have come. */
  pending = 0;
  /** False once a value has turned up that cannot be regrouped. */
  isGrouping = true;
  private start: number;
  private total = 0.5;

  constructor(
    public prefix: unknown,
    private readonly combine: Combine,
    readonly regroup: Numeric,
    readonly takesAnyNumberLike: boolean,
  ) {
    this.start = prefix as number;
  }

  /** Gives the prefix up to and including the value. */
  feed(given: unknown): unknown {
    const prefix = (this.prefix = this.combine(this.prefix, given));
    this.isGrouping &&=
      typeof prefix === 'number' && (typeof given === 'number' || (this.takesAnyNumberLike && isNumberLike(given)));
    if (!this.isGrouping) return prefix;
    const value = +(given as number);
    this.total = this.pending === 0 ? value : this.regroup(this.total, value);
    if ((this.pending = (this.pending + 1) & (BLOCK - 1)) === 0)
      this.prefix = this.start = this.regroup(this.start, this.total);
    return prefix;
  }

  /** Turns the totals of the next whole blocks into their starts, and gives the start of the block after them. */
  findStarts(totals: Float64Array, blocks: number, starts: Float64Array): number {
    let start = this.start;
    if (this.takesAnyNumberLike) return accumulate(this.regroup, start, totals, blocks, starts);
    for (let k = 0; k < blocks; k++) {
      const total = totals[k];
      starts[k] = typeof start === 'number' ? start : NaN;
      start = this.regroup(start, total);
    }
    return start;
  }

  skipTo(start: number): void {
    this.prefix = this.start = start;
  }
}

/** Blocks lie too far apart for lanes to gain anything. Rows of one item keep them off lanes. */
const oneByOne = (blocks: number): number[] => [blocks, 1];

function totalBlock(
  block: number,
  _: number,
  totals: Float64Array,
  values: Float64Array,
  first: number,
  combine: Numeric,
): void {
  let total = values[first + block * 64];
  for (let k = 1; k < 64; k++) total = combine(total, values[first + block * 64 + k]);
  totals[block] = typeof total === 'number' ? total : NaN;
}

function scanBlock(
  block: number,
  _: number,
  starts: Float64Array,
  values: Float64Array,
  first: number,
  combine: Numeric,
  out: Output,
  base: number,
): void {
  let prefix = starts[block];
  for (let k = 0; k < 64; k++) {
    prefix = combine(prefix, values[first + block * 64 + k]);
    out[base + first + block * 64 + k] = prefix;
  }
}

function* scanBuffer(
  user: Pass,
  scanner: Scanner,
  values: Float64Array,
  out: Output,
  base: number,
  from: number,
  to: number,
): Steps {
  asCaptured(user, () => {
    for (; from < to && scanner.pending > 0; from++) out[base + from] = scanner.feed(values[from]);
  });
  let blocks = scanner.isGrouping ? Math.floor((to - from) / BLOCK) : 0;
  if (blocks > 0) {
    const totals = takeBuffer(blocks);
    yield* runStep(user, oneByOne(blocks), totalBlock, [totals, values, from, scanner.regroup]);
    // A NaN from the user's own `combine` may stand for a value that is no number.
    const areNumbers = (): boolean => scanner.takesAnyNumberLike || !totals.subarray(0, blocks).includes(NaN);
    const next = areNumbers() ? asCaptured(user, () => scanner.findStarts(totals, blocks, totals)) : undefined;
    if (typeof next === 'number' && areNumbers()) {
      scanner.skipTo(next);
      yield* runStep(user, oneByOne(blocks), scanBlock, [totals, values, from, scanner.regroup, out, base]);
    } else blocks = 0;
    returnBuffer(totals);
  }
  const rest = from + blocks * BLOCK;
  yield* inBatches(to - rest, (first, end) => {
    asCaptured(user, () => {
      for (let k = rest + first; k < rest + end; k++) out[base + k] = scanner.feed(values[k]);
    });
  });
}

/**
 * The body's values go to a buffer, and are scanned from there. The store to `out` is overwritten. It makes the
 * dependence test refuse a body that reads another item's prefix, which it would not yet find there.
 */
function buffered(
  user: Pass,
  scanner: Scanner,
  combine: Combine,
  identity: number | undefined,
  out: Output,
  from: number,
  finishInV8: (from: number) => Steps,
): Strategy {
  const passOf = ({ range, base }: Window, values: Float64Array): Pass =>
    wrap(user, {
      name: `scan buffer ${identity === undefined}`,
      range,
      values: { values, out, base, combine, identity, unexpected },
      write({ call }) {
        const number =
          identity === undefined ? `typeof value === 'number' ? value : unexpected()` : 'combine(identity, value)';
        return `const value = ${call('base + i0')}; out[base + i0] = values[i0] = ${number};`;
      },
    });
  return throughBuffer(user, from, {
    passOf,
    objection: ({ inOrder, hasOpaqueBails }) => inOrder ?? (hasOpaqueBails ? MAY_NOT_BE_NUMBER : undefined),
    consume: ({ base }, values, first, end) => scanBuffer(user, scanner, values, out, base, first, end),
    finishInV8,
  });
}

/**
 * An item writes the prefixes of one block, and totals a block of the next window, so reading and writing overlap. That
 * runs the body twice and out of order, so it must have no effects, draw no random numbers, and not read `out`.
 */
function fused(
  user: Pass,
  scanner: Scanner,
  combine: Combine,
  identity: number,
  out: Output,
  from: number,
  feeding: Job,
): Strategy {
  const { total } = user.loop;
  const start = Math.ceil(from / BLOCK) * BLOCK;
  const end = total - (total % BLOCK);
  const most = Math.min(
    deviceOf(user.loop) === 'gpu' ? GPU_BLOCKS : FUSED_BLOCKS * threadsFor(user.loop),
    Math.ceil((end - start) / BLOCK / FEWEST_WINDOWS),
  );
  const [starts, totals] = [takeBuffer(most), takeBuffer(most)];
  const elements = hostSideOf(out);
  const streamed = (total * byteLengthOf(elements)) / lengthOf(elements) >= LEAST_STREAMED_BYTES ? elements : undefined;
  const blocksAt = (first: number): number => Math.min(most, (end - first) / BLOCK);
  const passOf = (first: number, ahead: number): Pass =>
    wrap(user, {
      name: 'fused scan',
      range: { starts: [0, 0], counts: oneByOne(blocksAt(first)), reach: (blocks) => first + blocks * BLOCK, streamed },
      values: { starts, totals, out, combine, identity, first, ahead },
      write: ({ call }) => `
        let prefix = starts[i0];
        let total = identity;
        for (let k = 0; k < ${BLOCK}; k++) {
          const at = i0 * ${BLOCK} + k;
          out[first + at] = prefix = combine(prefix, ${call('first + at')});
          total = combine(total, ${call('ahead + at')});
        }
        totals[i0] = total;`,
    });
  // This launch is only for the totals. What it writes to `out` is overwritten.
  const opening = passOf(start, start);
  return {
    ...opening,
    objection: ({ canBail, written, readsWritten, inOrder, cost, gpu }, { drawsRandom, transfers }) =>
      canBail ||
      written.length > 2 ||
      readsWritten ||
      drawsRandom ||
      transfers.tables.length > 0 ||
      inOrder ||
      (cost > LIGHT_BLOCK && !gpu)
        ? NOT_FUSED
        : undefined,
    *run(runner) {
      if (!(yield* ranCompiled(runner, opening))) return yield* leaveToV8(feeding, from, total);
      yield* leaveToV8(feeding, from, start);
      let [first, ahead] = [start, start];
      while (first < end && scanner.isGrouping) {
        const blocks = blocksAt(first);
        const next = first + blocks * BLOCK;
        const after = scanner.findStarts(totals.subarray((first - ahead) / BLOCK), blocks, starts);
        // Near the end the window ahead moves back, to stay within the range.
        ahead = Math.min(next, end - blocks * BLOCK);
        if (!(yield* ranCompiled(runner, passOf(first, ahead)))) break;
        scanner.skipTo(after);
        first = next;
      }
      yield* leaveToV8(feeding, first, total);
      for (const buffer of [starts, totals]) returnBuffer(buffer);
    },
  };
}

export function scan(user: Pass, combine: Combine, initial: unknown, out: Output): Job {
  const operator = operatorOf(combine);
  const uses = { data: [out], combine: operator ? undefined : combine };
  const arithmetic = operator === '+' || operator === '*' ? ARITHMETIC[operator] : undefined;
  const regroups =
    typeof initial === 'number' && (arithmetic !== undefined || (user.loop.options.associative === true && !operator));
  if (regroups) {
    const scanner = new Scanner(initial, combine, arithmetic?.apply ?? (combine as Numeric), arithmetic !== undefined);
    const feeding = plainJob(
      wrap(user, {
        name: 'scan',
        values: { scanner, out },
        carrying: NOT_REGROUPED,
        write: ({ call }) => `out[i0] = scanner.feed(${call('i0')});`,
      }),
      user,
    );
    const finishInV8 = (from: number): Steps => leaveToV8(feeding, from, user.loop.total);
    const mayFuse = (from: number): boolean =>
      scanner.isGrouping && !Array.isArray(out) && user.loop.total - from >= WORTH_FUSING;
    const strategies = function* (from: number): Iterable<Strategy> {
      if (arithmetic && mayFuse(from)) yield fused(user, scanner, combine, arithmetic.identity, out, from, feeding);
      if (scanner.isGrouping) yield buffered(user, scanner, combine, arithmetic?.identity, out, from, finishInV8);
      yield* feeding.strategies(from);
    };
    return { ...feeding, ...uses, strategies };
  }

  const state = { prefix: initial };
  const write = ({ call }: Vocabulary): string =>
    `const value = ${call('i0')}; out[i0] = state.prefix = combine(state.prefix, value);`;
  const inOrder = plainJob(
    wrap(user, { name: 'prefix', values: { state, out, combine }, write, carrying: NOT_REGROUPED }),
    user,
  );
  const strategies = (from: number): Iterable<Strategy> => {
    // No grouping changes what these operators give, so V8 need not have kept to it.
    if (!operator || arithmetic || typeof state.prefix !== 'number' || !isOriginal(combine, operator))
      return inOrder.strategies(from);
    const scanner = new Scanner(state.prefix, combine, combine as Numeric, false);
    const finishInV8 = (item: number): Steps => {
      state.prefix = scanner.prefix;
      return leaveToV8(inOrder, item, user.loop.total);
    };
    return [buffered(user, scanner, combine, undefined, out, from, finishInV8), ...inOrder.strategies(from)];
  };
  return { ...inOrder, ...uses, strategies };
}
