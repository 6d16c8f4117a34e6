/** JavaScript's operations on doubles that no single instruction gives. */
import type { Builder } from '../ir/builder';
import { numberOf, type Value } from '../ir/ir';
import { isNotNegative, isWithin, INT32_MAX, INT32_MIN, type Range } from '../ranges/range';
import { exactly, type Step } from './step';

/** Adding this to an integer below 2^51 leaves it, in two's complement, in the low bits of the sum. */
const INTEGER_BIAS = 2 ** 52 + 2 ** 51;
const FLOAT_BIAS = 2 ** 23 + 2 ** 22;
const FLOAT_BIAS_BITS = 0x4b400000;

const double = (builder: Builder, value: number): Value => builder.constant(value, 'f64');

/** ToInt32. */
export function lowBitsOfDouble({ builder, known }: Step, x: Value, range: Range): Value {
  const zeroIfNaN = (tested: Value, bits: Value): Value =>
    builder.select(builder.compare('eq', tested, tested), bits, builder.constant(0, 'i32'));
  if (isWithin(known.bounds, range, INT32_MIN, INT32_MAX)) {
    const bits = builder.value('convert', 'i32', [x]);
    return range.nan ? zeroIfNaN(x, bits) : bits;
  }
  const wide = builder.value('convert', 'f64', [x]);
  let whole = range.integer ? wide : builder.unary('trunc', wide);
  const small = isWithin(known.bounds, range, -(2 ** 50), 2 ** 50);
  if (!small) {
    // Each step is exact, and an infinity ends as NaN.
    const turns = builder.unary('trunc', builder.binary('mul', whole, double(builder, 2 ** -32)));
    whole = builder.binary('sub', whole, builder.binary('mul', turns, double(builder, 2 ** 32)));
  }
  const biased = builder.value('bitcast', 'i64', [builder.binary('add', whole, double(builder, INTEGER_BIAS))]);
  const bits = builder.value('wrap', 'i32', [biased]);
  return small && !range.nan ? bits : zeroIfNaN(whole, bits);
}

/** The nearest integer, with ties to even, for a size below 2^22. */
function nearestInteger(builder: Builder, x: Value): Value {
  const [bias, bits] = x.type === 'f32' ? ([FLOAT_BIAS, 'i32'] as const) : ([INTEGER_BIAS, 'i64'] as const);
  const biased = builder.value('bitcast', bits, [builder.binary('add', x, builder.constant(bias, x.type))]);
  if (bits === 'i64') return builder.value('wrap', 'i32', [biased]);
  return builder.binary('sub', biased, builder.constant(FLOAT_BIAS_BITS, 'i32'));
}

export function clampedByteOfDouble({ builder }: Step, x: Value, { lo, hi, nan }: Range): Value {
  if (!nan && typeof lo === 'number' && typeof hi === 'number' && Math.max(-lo, hi) < 2 ** 22) {
    const whole = nearestInteger(builder, x);
    const notBelow = lo < 0 ? builder.binary('max', whole, builder.constant(0, 'i32')) : whole;
    return builder.binary('min', notBelow, builder.constant(255, 'i32'));
  }
  const [zero, top] = [builder.constant(0, x.type), builder.constant(255, x.type)];
  const notBelow = builder.select(builder.compare('lt', zero, x), x, zero);
  return nearestInteger(builder, builder.select(builder.compare('lt', notBelow, top), notBelow, top));
}

/** Halves go up, and the results from -0.5 to 0 are -0. */
export function roundDouble(builder: Builder, x: Value): Value {
  const above = builder.unary('ceil', x);
  const tooFar = builder.compare('lt', x, builder.binary('sub', above, double(builder, 0.5)));
  return builder.select(tooFar, builder.binary('sub', above, double(builder, 1)), above);
}

export function signOf(builder: Builder, x: Value): Value {
  const [zero, one] = [builder.constant(0, x.type), builder.constant(1, x.type)];
  const belowOne = builder.select(builder.compare('lt', x, zero), builder.constant(-1, x.type), x);
  return builder.select(builder.compare('lt', zero, x), one, belowOne);
}

/** Math.min and Math.max, which pass on NaN and put -0 below 0. */
export function extremeOfDoubles(step: Step, value: Value): Value {
  const { builder, known } = step;
  const least = value.op === 'min';
  const isPlain = (arg: Value): boolean =>
    !known.range(arg).nan && !(step.types.showsZeroSign(value) && known.range(arg).minusZero);
  const args = isPlain(value.args[1]) ? value.args : value.args.toReversed();
  const [a, b] = args.map((arg) => exactly(step, arg, 'f64'));
  if (isPlain(args[1])) {
    // Every comparison with NaN is false, which picks a. On a tie, a may be -0 and b may not.
    const tieMatters = !least && step.types.showsZeroSign(value);
    return builder.select(least ? builder.compare('lt', b, a) : builder.compare(tieMatters ? 'le' : 'lt', a, b), b, a);
  }
  // The two picks differ only for NaN or two zeros, and then the union of their bits is the minimum.
  const [x, y] = least ? [a, b] : [builder.unary('neg', a), builder.unary('neg', b)];
  const pick = (p: Value, q: Value): Value =>
    builder.value('bitcast', 'i64', [builder.select(builder.compare('lt', p, q), p, q)]);
  const minimum = builder.value('bitcast', 'f64', [builder.binary('or', pick(x, y), pick(y, x))]);
  return least ? minimum : builder.unary('neg', minimum);
}

export function remainderOfDoubles(step: Step, value: Value): Value {
  const { builder, known, target } = step;
  const [a, b] = value.args.map((arg) => exactly(step, arg, 'f64'));
  const divisor = Math.abs(numberOf(b) ?? NaN);
  const byPowerOfTwo = divisor >= 1 && divisor < Infinity && 2 ** Math.round(Math.log2(divisor)) === divisor;
  const isSmallInteger = (arg: Value): boolean =>
    known.range(arg).integer && isWithin(known.bounds, known.range(arg), -(2 ** 52), 2 ** 52);
  if (byPowerOfTwo || value.args.every(isSmallInteger)) {
    // Here the quotient never rounds up to the next integer, and its product with b is exact.
    const whole = builder.unary('trunc', builder.binary('div', a, b));
    const rest = target.fma
      ? builder.value('fma', 'f64', [whole, builder.unary('neg', b), a])
      : builder.binary('sub', a, builder.binary('mul', whole, b));
    return step.types.showsZeroSign(value) ? builder.binary('copysign', rest, a) : rest;
  }
  if (!target.fma || (a.invariant && b.invariant)) return builder.binary('rem', a, b);

  // A quotient below 2^52 is at most one too large, and the fused step does not round.
  const plus = isNotNegative(known.bounds, known.range(value.args[0])) && !step.types.showsZeroSign(value);
  const [x, y] = [plus ? a : builder.unary('abs', a), builder.unary('abs', b)];
  const quotient = builder.unary('trunc', builder.binary('div', x, y));
  const rest = builder.value('fma', 'f64', [builder.unary('neg', quotient), y, x]);
  const mended = builder.select(builder.compare('lt', rest, double(builder, 0)), builder.binary('add', rest, y), rest);
  const isRight = builder.and(
    builder.compare('lt', quotient, double(builder, 2 ** 52)),
    builder.compare('eq', rest, rest),
  );
  const signed = plus ? mended : builder.binary('copysign', mended, a);
  return builder.block((end) => {
    builder.break(end, isRight, [signed]);
    return [builder.binary('rem', a, b)];
  })![0];
}
