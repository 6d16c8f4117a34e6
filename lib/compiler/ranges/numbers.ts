/**
 * The range of each operation on numbers. Rounding keeps order, so the same IEEE operation on the ends of the operands
 * bounds the result exactly.
 */
import type { Element } from '../elements';
import type { Op } from '../ir/ir';
import { addScaled, constantForm, multiply, type Affine } from './affine';
import type { Bound, Bounds, TermOp } from './bounds';
import {
  ANY_NUMBER,
  excludesZero,
  INT32,
  INT32_MAX,
  INT32_MIN,
  integers,
  isFinite,
  isIntegerWithin,
  isNotNegative,
  isPoint,
  isSafeInteger,
  isWithin,
  range,
  UINT32_MAX,
  type Range,
} from './range';

export function elementRange({ kind, bytes, signed }: Element): Range {
  if (kind === 'float') return { ...ANY_NUMBER, float32: bytes === 4 };
  const count = 2 ** (8 * bytes);
  return signed ? integers(-count / 2, count / 2 - 1) : integers(0, count - 1);
}

function withForm(
  bounds: Bounds,
  result: Range,
  a: Range,
  b: Range,
  form: (a: Affine, b: Affine) => Affine | undefined,
) {
  const affine = a.affine && b.affine && isSafeInteger(bounds, result) ? form(a.affine, b.affine) : undefined;
  // A small result can have huge parts that cancel, as in `(i - 2 ** 52) * 4 + 1`, and those parts would round.
  const isExact = (part: Bound): boolean => bounds.prove(bounds.apply('abs', part), 'le', Number.MAX_SAFE_INTEGER);
  return affine && [affine.constant, ...affine.terms.values()].every(isExact) ? { ...result, affine } : result;
}

export function sum(bounds: Bounds, a: Range, b: Range, sign: 1 | -1): Range {
  const [op, least, most] = sign === 1 ? (['add', b.lo, b.hi] as const) : (['sub', b.hi, b.lo] as const);
  const result = range(bounds.apply(op, a.lo, least), bounds.apply(op, a.hi, most), {
    integer: a.integer && b.integer,
    nan: a.nan || b.nan || !(isFinite(bounds, b) || isFinite(bounds, a)),
    minusZero: a.minusZero && (sign === -1 || b.minusZero),
  });
  return withForm(bounds, result, a, b, (x, y) => addScaled(bounds, x, y, sign));
}

function corners(bounds: Bounds, op: 'mul' | 'div', a: Range, b: Range): [Bound, Bound] {
  const ends = [a.lo, a.hi].flatMap((x) => [b.lo, b.hi].map((y) => bounds.apply(op, x, y)));
  const distinct = [...new Set(ends)];
  return [distinct.reduce((x, y) => bounds.min(x, y)), distinct.reduce((x, y) => bounds.max(x, y))];
}

export function product(bounds: Bounds, a: Range, b: Range): Range {
  const integer = a.integer && b.integer;
  // The signs of fractional parameters are left unasked, since each answer would be one more guard to fail.
  const [aPlus, bPlus] = [a, b].map((x) => integer && isNotNegative(bounds, x));
  const [lo, hi] = aPlus && bPlus ? [bounds.mul(a.lo, b.lo), bounds.mul(a.hi, b.hi)] : corners(bounds, 'mul', a, b);
  const zeroTimesInfinity = (x: Range, y: Range): boolean =>
    !isFinite(bounds, y) && !(x.lo === x.hi && x.lo !== 0 && typeof x.lo === 'number');
  const signsZero = (x: Range, otherPlus: boolean): boolean => x.minusZero || (!otherPlus && !excludesZero(bounds, x));
  const result = range(lo, hi, {
    integer,
    nan: a.nan || b.nan || zeroTimesInfinity(a, b) || zeroTimesInfinity(b, a),
    minusZero: !integer || signsZero(a, bPlus) || signsZero(b, aPlus),
  });
  return withForm(bounds, result, a, b, (x, y) => multiply(bounds, x, y));
}

export function magnitude(bounds: Bounds, a: Range): Range {
  const lo = bounds.max(bounds.max(a.lo, bounds.sub(0, a.hi)), 0);
  return range(lo, bounds.max(a.hi, bounds.sub(0, a.lo)), { ...a, minusZero: false, affine: undefined });
}

export function square(bounds: Bounds, a: Range): Range {
  const { lo, hi } = magnitude(bounds, a);
  return range(bounds.mul(lo, lo), bounds.mul(hi, hi), { integer: a.integer, nan: a.nan });
}

function quotient(bounds: Bounds, a: Range, b: Range): Range {
  if (!isFinite(bounds, b) || !excludesZero(bounds, b)) return ANY_NUMBER;
  const minusZero = !a.integer || a.minusZero || !isNotNegative(bounds, a) || !isNotNegative(bounds, b);
  return range(...corners(bounds, 'div', a, b), { nan: a.nan || b.nan, minusZero });
}

function remainder(bounds: Bounds, a: Range, b: Range): Range {
  const integer = a.integer && b.integer;
  const { hi: divisor } = magnitude(bounds, b);
  const most = integer ? bounds.sub(divisor, 1) : divisor;
  const plus = isNotNegative(bounds, a);
  return range(plus ? 0 : bounds.max(bounds.min(a.lo, 0), bounds.sub(0, most)), bounds.min(bounds.max(a.hi, 0), most), {
    integer,
    nan: a.nan || b.nan || !isFinite(bounds, a) || !excludesZero(bounds, b),
    minusZero: a.minusZero || !plus,
  });
}

function monotone(bounds: Bounds, op: TermOp, a: Range, flags: Partial<Range>): Range {
  return range(bounds.apply(op, a.lo), bounds.apply(op, a.hi), { nan: a.nan, minusZero: a.minusZero, ...flags });
}

function toInt32(bounds: Bounds, a: Range): Range {
  if (!isWithin(bounds, a, INT32_MIN, INT32_MAX)) return INT32;
  if (a.integer && !a.nan) return { ...a, minusZero: false };
  const { lo, hi } = monotone(bounds, 'trunc', a, {});
  return a.nan ? integers(bounds.min(lo, 0), bounds.max(hi, 0)) : integers(lo, hi);
}

function wrappedProduct(bounds: Bounds, a: Range, b: Range): Range {
  const exact = product(bounds, a, b);
  return isWithin(bounds, exact, INT32_MIN, INT32_MAX) ? { ...exact, minusZero: false } : INT32;
}

/** Two to the power of a shift count, if that is a positive int32. */
function shiftFactor(bounds: Bounds, count: Range): Range | undefined {
  if (!isWithin(bounds, count, 0, 30)) return undefined;
  const factor = integers(bounds.apply('shl', 1, count.lo), bounds.apply('shl', 1, count.hi));
  return isPoint(factor) ? { ...factor, affine: constantForm(factor.lo) } : factor;
}

function shiftRight(bounds: Bounds, a: Range, count: Range): Range {
  if (!isWithin(bounds, count, 0, 31)) return integers(bounds.min(a.lo, 0), bounds.max(a.hi, -1));
  const shifted = (end: Bound): [Bound, Bound] => [
    bounds.apply('shr', end, count.lo),
    bounds.apply('shr', end, count.hi),
  ];
  const { lo, hi } = clipToInt32(bounds, a);
  return integers(bounds.min(...shifted(lo)), bounds.max(...shifted(hi)));
}

/** An int32's ends may lie outside int32 where its code is never reached. */
function clipToInt32(bounds: Bounds, a: Range): Range {
  return isWithin(bounds, a, INT32_MIN, INT32_MAX) ? a : INT32;
}

function bitwise(bounds: Bounds, op: 'and' | 'or' | 'xor', a: Range, b: Range): Range {
  const plus = [a, b].filter((x) => isNotNegative(bounds, x));
  if (op === 'and') return plus.length > 0 ? integers(0, bounds.min(plus[0].hi, plus.at(-1)!.hi)) : INT32;
  if (plus.length < 2) return INT32;
  const allOnes = bounds.apply('ushr', -1, bounds.apply('clz32', bounds.max(bounds.max(a.hi, b.hi), 1)));
  return integers(0, bounds.min(allOnes, bounds.add(a.hi, b.hi)));
}

/** These give one formula from one formula, though their general ranges would not show it. */
const EXACT_ON_POINTS = new Set<Op>(['rem', 'and', 'or', 'xor', 'shl', 'ushr', 'imul', 'clz32', 'toInt32', 'abs']);

export function rangeOfOp(bounds: Bounds, op: Op, args: readonly Range[]): Range {
  const result = generalRange(bounds, op, args);
  if (!EXACT_ON_POINTS.has(op) || result.nan || !args.every(isPoint)) return result;
  const point = bounds.apply(op as TermOp, args[0].lo, args[1]?.lo);
  return range(point, point, { ...result, affine: undefined });
}

function generalRange(bounds: Bounds, op: Op, [a, b]: readonly Range[]): Range {
  switch (op) {
    case 'add':
    case 'sub':
      return sum(bounds, a, b, op === 'add' ? 1 : -1);
    case 'mul':
      return product(bounds, a, b);
    case 'div':
      return quotient(bounds, a, b);
    case 'rem':
      return remainder(bounds, a, b);
    case 'neg': {
      const negated = sum(bounds, { ...integers(0, 0), affine: constantForm(0) }, a, -1);
      return { ...negated, float32: a.float32, minusZero: !a.integer || !excludesZero(bounds, a) };
    }
    case 'abs':
      return magnitude(bounds, a);
    case 'min':
    case 'max':
      return range(bounds.apply(op, a.lo, b.lo), bounds.apply(op, a.hi, b.hi), {
        integer: a.integer && b.integer,
        nan: a.nan || b.nan,
        minusZero: a.minusZero || b.minusZero,
        float32: a.float32 && b.float32,
      });
    case 'floor':
      return monotone(bounds, op, a, { integer: true });
    case 'ceil':
    case 'trunc':
    case 'round':
      return monotone(bounds, op, a, { integer: true, minusZero: a.minusZero || !isNotNegative(bounds, a) });
    case 'sign':
      return range(-1, 1, { integer: true, nan: a.nan, minusZero: a.minusZero });
    case 'fround':
      return monotone(bounds, op, a, { integer: a.integer, float32: true, minusZero: a.minusZero || !a.integer });
    case 'sqrt':
      return monotone(bounds, op, { ...a, lo: bounds.max(a.lo, 0) }, { nan: a.nan || !isNotNegative(bounds, a) });
    case 'toInt32':
      return toInt32(bounds, a);
    case 'toClampedByte':
      return integers(0, 255);
    case 'and':
    case 'or':
    case 'xor':
      return bitwise(bounds, op, clipToInt32(bounds, a), clipToInt32(bounds, b));
    case 'imul':
      return wrappedProduct(bounds, a, b);
    case 'shl': {
      const factor = shiftFactor(bounds, b);
      return factor ? wrappedProduct(bounds, a, factor) : INT32;
    }
    case 'shr':
      return shiftRight(bounds, a, b);
    case 'ushr':
      if (isIntegerWithin(bounds, a, 0, INT32_MAX)) return shiftRight(bounds, a, b);
      return integers(0, isWithin(bounds, b, 0, 31) ? bounds.apply('ushr', -1, b.lo) : UINT32_MAX);
    case 'highWord':
      return !a.nan && !a.minusZero && isNotNegative(bounds, a) ? integers(0, INT32_MAX) : INT32;
    case 'lowWord':
    case 'floatBits':
      return INT32;
    case 'fromFloatBits':
      return { ...ANY_NUMBER, float32: true };
    case 'fromWords':
    case 'call':
      return ANY_NUMBER;
    case 'clz32':
      return integers(0, 32);
    default:
      throw new Error(`No range for ${op}`);
  }
}
