/** What is known of a number. Every field errs towards "may be anything". A bool is a number from 0 to 1. */
import type { Affine } from './affine';
import { valueOf, type Bound, type Bounds } from './bounds';

export interface Range {
  readonly kind: 'number';
  /** The ends hold for every value but NaN. An infinite end admits that infinity. */
  readonly lo: Bound;
  readonly hi: Bound;
  /** Every finite value is a whole number. */
  readonly integer: boolean;
  readonly nan: boolean;
  readonly minusZero: boolean;
  /** Every value fits a float32. */
  readonly float32: boolean;
  readonly affine?: Affine;
}

export type Flags = Partial<Pick<Range, 'integer' | 'nan' | 'minusZero' | 'float32' | 'affine'>>;

/** Flags left out are false. */
export function range(lo: Bound, hi: Bound, flags: Flags): Range {
  const settle = (bound: Bound, unknown: number): Bound => {
    const value = valueOf(bound);
    return Number.isFinite(value) || (typeof bound === 'number' && !Number.isNaN(value)) ? bound : unknown;
  };
  return {
    kind: 'number',
    lo: settle(lo, -Infinity),
    hi: settle(hi, Infinity),
    integer: flags.integer ?? false,
    nan: flags.nan ?? false,
    minusZero: flags.minusZero ?? false,
    float32: flags.float32 ?? false,
    affine: flags.affine,
  };
}

export function integers(lo: Bound, hi: Bound): Range {
  return range(lo, hi, { integer: true });
}

export const INT32_MIN = -(2 ** 31);
export const INT32_MAX = 2 ** 31 - 1;
export const UINT32_MAX = 2 ** 32 - 1;

export const ANY_NUMBER = range(-Infinity, Infinity, { nan: true, minusZero: true });
export const NO_NUMBER = range(Infinity, -Infinity, { integer: true, float32: true });
export const INT32 = integers(INT32_MIN, INT32_MAX);
const TRUE = integers(1, 1);
const FALSE = integers(0, 0);
export const EITHER = integers(0, 1);

export function constantRange(value: number): Range {
  if (Number.isNaN(value)) return { ...NO_NUMBER, nan: true };
  const [integer, float32] = [Math.trunc(value) === value, Math.fround(value) === value];
  return range(value + 0, value + 0, { integer, float32, minusZero: Object.is(value, -0) });
}

export function truthRange(truth: boolean | undefined): Range {
  return truth === undefined ? EITHER : truth ? TRUE : FALSE;
}

export function truthOf({ lo, hi }: Range): boolean | undefined {
  return lo === 1 ? true : hi === 0 ? false : undefined;
}

/** It is one known formula of the launch, though a zero may have either sign. */
export function isPoint({ lo, hi, nan }: Range): boolean {
  return lo === hi && !nan;
}

export function isWithin(bounds: Bounds, { lo, hi }: Range, least: Bound, most: Bound): boolean {
  return valueOf(hi) <= valueOf(most) && bounds.prove(least, 'le', lo) && bounds.prove(hi, 'le', most);
}

export function isIntegerWithin(bounds: Bounds, of: Range, least: Bound, most: Bound): boolean {
  return of.integer && !of.nan && isWithin(bounds, of, least, most);
}

/** Integer arithmetic and doubles agree on such values, the sign of zero aside. */
export function isSafeInteger(bounds: Bounds, of: Range): boolean {
  return isIntegerWithin(bounds, of, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
}

export function isFinite(bounds: Bounds, of: Range): boolean {
  return isWithin(bounds, of, -Number.MAX_VALUE, Number.MAX_VALUE);
}

export function isNotNegative(bounds: Bounds, { lo }: Range): boolean {
  return bounds.prove(0, 'le', lo);
}

export function excludesZero(bounds: Bounds, { lo, hi }: Range): boolean {
  return bounds.prove(0, 'lt', lo) || bounds.prove(hi, 'lt', 0);
}

export function joinRanges(bounds: Bounds, a: Range, b: Range): Range {
  if (a === b || b === NO_NUMBER) return a;
  if (a === NO_NUMBER) return b;
  return range(bounds.min(a.lo, b.lo), bounds.max(a.hi, b.hi), {
    integer: a.integer && b.integer,
    nan: a.nan || b.nan,
    minusZero: a.minusZero || b.minusZero,
    float32: a.float32 && b.float32,
    affine: a.affine === b.affine ? a.affine : undefined,
  });
}

export function clipRange(bounds: Bounds, of: Range, lo: Bound, hi: Bound): Range {
  // Either candidate is a true bound, so picking the one that is tighter today needs no guard.
  const tighterLo = valueOf(lo) > valueOf(of.lo) ? bounds.max(of.lo, lo) : of.lo;
  const tighterHi = valueOf(hi) < valueOf(of.hi) ? bounds.min(of.hi, hi) : of.hi;
  return tighterLo === of.lo && tighterHi === of.hi ? of : range(tighterLo, tighterHi, of);
}

export function containsRange(bounds: Bounds, outer: Range, inner: Range): boolean {
  return (
    (inner.integer || !outer.integer) &&
    (inner.float32 || !outer.float32) &&
    (outer.nan || !inner.nan) &&
    (outer.minusZero || !inner.minusZero) &&
    isWithin(bounds, inner, outer.lo, outer.hi)
  );
}

/** Holds both, and can grow only a few times more. */
export function widenRange(bounds: Bounds, old: Range, next: Range): Range {
  const joined = joinRanges(bounds, old, next);
  const lo = valueOf(next.lo) >= valueOf(old.lo) ? old.lo : valueOf(next.lo) >= 0 ? bounds.min(old.lo, 0) : -Infinity;
  const hi = valueOf(next.hi) <= valueOf(old.hi) ? old.hi : Infinity;
  return range(lo, hi, { ...joined, affine: undefined });
}
