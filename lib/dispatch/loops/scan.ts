/**
 * `parallelScan`. Regrouped values are taken in blocks of 64 by position. Within a block, each prefix goes on from the
 * one before. A block starts from the start of the last one combined with that block's own total.
 */
import { plainJob, type Pass, type Strategy } from '../job';
import { runJob } from '../run';
import {
  ARITHMETIC,
  isNumberLike,
  isOriginal,
  MAY_NOT_BE_NUMBER,
  NOT_REGROUPED,
  operatorOf,
  unexpected,
  type Combine,
} from './combiners';
import { returnBuffer, runStep, takeBuffer, windowAt, wrap, type Vocabulary, type Window } from './wrappers';

const BLOCK = 64;

type Numeric = (a: number, b: number) => number;
type Output = Record<number, unknown>;

export class Scanner {
  position = 0;
  /** False once a value has turned up that cannot be regrouped. */
  isGrouping = true;
  private start: number;
  private total = 0.5;

  constructor(
    public prefix: unknown,
    private readonly combine: Combine,
    readonly regroup: Numeric,
    private readonly takesAnyNumberLike: boolean,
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
    this.total = this.position % BLOCK === 0 ? value : this.regroup(this.total, value);
    if (++this.position % BLOCK === 0) this.prefix = this.start = this.regroup(this.start, this.total);
    return prefix;
  }

  /** Turns whole blocks' totals into their starts. */
  skip(totals: Float64Array, blocks: number): void {
    let start = this.start;
    for (let k = 0; k < blocks; k++) {
      const total = totals[k];
      totals[k] = start;
      start = this.regroup(start, total);
    }
    this.prefix = this.start = start;
    this.position += blocks * BLOCK;
  }
}

function totalBlock(block: number, totals: Float64Array, values: Float64Array, first: number, combine: Numeric): void {
  let total = values[first + block * 64];
  for (let k = 1; k < 64; k++) total = combine(total, values[first + block * 64 + k]);
  totals[block] = total;
}

function scanBlock(
  block: number,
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

function scanBuffer(
  user: Pass,
  scanner: Scanner,
  values: Float64Array,
  out: Output,
  { base, from }: Window,
  to: number,
): void {
  for (; from < to && scanner.position % BLOCK !== 0; from++) out[base + from] = scanner.feed(values[from]);
  const blocks = scanner.isGrouping ? Math.floor((to - from) / BLOCK) : 0;
  if (blocks > 0) {
    const totals = takeBuffer(blocks);
    runStep(user, [blocks], totalBlock, [totals, values, from, scanner.regroup]);
    scanner.skip(totals, blocks);
    runStep(user, [blocks], scanBlock, [totals, values, from, scanner.regroup, out, base]);
    returnBuffer(totals);
  }
  for (from += blocks * BLOCK; from < to; from++) out[base + from] = scanner.feed(values[from]);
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
): Strategy {
  const first = windowAt(user.loop, from);
  const values = takeBuffer(first.length);
  const passOf = ({ range, base }: Window): Pass =>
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
  return {
    ...passOf(first),
    objection: ({ inOrder, hasOpaqueBails }) => inOrder ?? (hasOpaqueBails ? MAY_NOT_BE_NUMBER : undefined),
    run(runner) {
      for (let item = from; item < user.loop.total;) {
        const window = windowAt(user.loop, item);
        let reached = window.length;
        try {
          runner(passOf(window), window.from, (inV8) => (reached = inV8));
          reached = window.length;
        } finally {
          scanBuffer(user, scanner, values, out, window, reached);
        }
        item = window.position + window.length;
      }
      returnBuffer(values);
    },
  };
}

export function scan(user: Pass, combine: Combine, initial: unknown, out: Output): void {
  const operator = operatorOf(combine);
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
    const strategies = (from: number): Strategy[] => [
      ...(scanner.isGrouping ? [buffered(user, scanner, combine, arithmetic?.identity, out, from)] : []),
      ...feeding.strategies(from),
    ];
    return runJob({ ...feeding, strategies });
  }

  const state = { prefix: initial };
  const write = ({ call }: Vocabulary): string =>
    `const value = ${call('i0')}; out[i0] = state.prefix = combine(state.prefix, value);`;
  const inOrder = plainJob(
    wrap(user, { name: 'prefix', values: { state, out, combine }, write, carrying: NOT_REGROUPED }),
    user,
  );
  const strategies = (from: number): Strategy[] => {
    // No grouping changes what these operators give, so V8 need not have kept to it.
    if (!operator || arithmetic || typeof state.prefix !== 'number' || !isOriginal(combine, operator))
      return inOrder.strategies(from);
    const scanner = new Scanner(state.prefix, combine, combine as Numeric, false);
    return [buffered(user, scanner, combine, undefined, out, from), ...inOrder.strategies(from)];
  };
  runJob({ ...inOrder, strategies });
}
