/** Ranges of BigInts. Their ends are constants, as doubles could not tell 2^63 from its neighbours. */
import type { Op } from '../ir/ir';
import { valueOf, type Bound, type Bounds } from './bounds';
import { range, type Range } from './range';

export interface BigRange {
  readonly kind: 'bigint';
  readonly lo: bigint;
  readonly hi: bigint;
}

/** An end this far out stands for no end at all. */
const ENDLESS_BITS = 1000n;
const ENDLESS = 1n << ENDLESS_BITS;

const least = (...values: bigint[]): bigint => values.reduce((a, b) => (a < b ? a : b));
const most = (...values: bigint[]): bigint => values.reduce((a, b) => (a > b ? a : b));
const isEndless = (end: bigint): boolean => end >= ENDLESS || end <= -ENDLESS;
const magnitudeOf = ({ lo, hi }: BigRange): bigint => most(-lo, hi, 0n);

export function bigRange(lo: bigint, hi: bigint): BigRange {
  return { kind: 'bigint', lo: least(most(lo, -ENDLESS), ENDLESS - 1n), hi: most(least(hi, ENDLESS), 1n - ENDLESS) };
}

const ANY_BIGINT = bigRange(-ENDLESS, ENDLESS);
export const NO_BIGINT = bigRange(ENDLESS, -ENDLESS);

export function rangeOfWidth(bits: number, signed: boolean): BigRange {
  const count = 1n << BigInt(bits);
  return signed ? bigRange(-count / 2n, count / 2n - 1n) : bigRange(0n, count - 1n);
}

export function isBounded({ lo, hi }: BigRange): boolean {
  return !isEndless(lo) && !isEndless(hi);
}

export function containsBig(outer: BigRange, inner: BigRange): boolean {
  return outer.lo <= inner.lo && inner.hi <= outer.hi;
}

export function joinBig(a: BigRange, b: BigRange): BigRange {
  return bigRange(least(a.lo, b.lo), most(a.hi, b.hi));
}

export function clipBig(of: BigRange, lo: bigint, hi: bigint): BigRange {
  return bigRange(most(of.lo, lo), least(of.hi, hi));
}

/** The ranges of a and b, given that a < b, or a <= b. */
export function orderBig(a: BigRange, b: BigRange, strictly: boolean): [BigRange, BigRange] {
  const gap = (end: bigint): bigint => (strictly && !isEndless(end) ? 1n : 0n);
  return [clipBig(a, a.lo, b.hi - gap(b.hi)), clipBig(b, a.lo + gap(a.lo), b.hi)];
}

export function widenBig(old: BigRange, next: BigRange): BigRange {
  return bigRange(next.lo >= old.lo ? old.lo : next.lo >= 0n ? 0n : -ENDLESS, next.hi <= old.hi ? old.hi : ENDLESS);
}

/** The range of BigInt(x). A symbolic end is moved out to a round constant, which keeps its guard loose. */
export function fromNumberRange(bounds: Bounds, { lo, hi }: Range): BigRange {
  const outward = (end: Bound, sign: 1 | -1): bigint => {
    const reach = sign * valueOf(end);
    if (typeof end === 'number' && Math.abs(end) < 2 ** 256) return BigInt(sign) * BigInt(Math.floor(reach));
    const limit = [0, 2 ** 16 - 1, 2 ** 31 - 1, 2 ** 32 - 1, 2 ** 53, 2 ** 64, 2 ** 128].find(
      (round) => reach <= round,
    );
    const holds = limit !== undefined && bounds.prove(sign === 1 ? end : bounds.sub(0, end), 'le', limit);
    return BigInt(sign) * (holds ? BigInt(limit) : ENDLESS);
  };
  return bigRange(outward(lo, -1), outward(hi, 1));
}

export function toNumberRange({ lo, hi }: BigRange): Range {
  return range(lo <= -ENDLESS ? -Infinity : Number(lo), hi >= ENDLESS ? Infinity : Number(hi), { integer: true });
}

function spanning(a: BigRange, b: BigRange, op: (x: bigint, y: bigint) => bigint): BigRange {
  const ends = [op(a.lo, b.lo), op(a.lo, b.hi), op(a.hi, b.lo), op(a.hi, b.hi)];
  return bigRange(least(...ends), most(...ends));
}

function shifted(x: bigint, left: bigint): bigint {
  return isEndless(x) ? x : x << least(most(left, -ENDLESS_BITS), ENDLESS_BITS);
}

function bitwise(op: Op, a: BigRange, b: BigRange): BigRange {
  const plus = [a, b].filter(({ lo }) => lo >= 0n);
  if (op === 'and' && plus.length > 0) return bigRange(0n, least(...plus.map(({ hi }) => hi)));
  if (!isBounded(a) || !isBounded(b)) return plus.length === 2 ? bigRange(0n, ENDLESS) : ANY_BIGINT;
  const bits = most(a.hi, b.hi, ~a.lo, ~b.lo, 0n).toString(2).length;
  return plus.length === 2 ? rangeOfWidth(bits, false) : rangeOfWidth(bits + 1, true);
}

export function rangeOfBigOp(op: Op, [a, b]: readonly BigRange[], bits = 0): BigRange {
  const add = (x: bigint, y: bigint, open: bigint): bigint => (x === open || y === open ? open : x + y);
  switch (op) {
    case 'add':
      return bigRange(add(a.lo, b.lo, -ENDLESS), add(a.hi, b.hi, ENDLESS));
    case 'sub':
      return rangeOfBigOp('add', [a, rangeOfBigOp('neg', [b])]);
    case 'neg':
      return bigRange(-a.hi, -a.lo);
    case 'mul':
      return spanning(a, b, (x, y) => x * y);
    case 'quot':
      if (b.lo < 0n) return bigRange(-magnitudeOf(a), magnitudeOf(a));
      return spanning(a, bigRange(most(b.lo, 1n), most(b.hi, 1n)), (x, y) => (isEndless(x) ? x : x / y));
    case 'rem': {
      const reach = isBounded(b) ? magnitudeOf(b) - 1n : ENDLESS;
      return bigRange(least(most(a.lo, -reach), 0n), most(least(a.hi, reach), 0n));
    }
    case 'shl':
      return spanning(a, b, shifted);
    case 'shr':
      return spanning(a, b, (x, y) => shifted(x, -y));
    case 'and':
    case 'or':
    case 'xor':
      return bitwise(op, a, b);
    case 'asIntN':
    case 'asUintN': {
      const whole = rangeOfWidth(bits, op === 'asIntN');
      return containsBig(whole, a) ? a : whole;
    }
    default:
      throw new Error(`No range for ${op}`);
  }
}
