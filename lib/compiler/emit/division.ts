/** Integer division across lanes. No vector unit has it, so it goes through doubles. Lanes that are off cannot trap. */
import { bitsOf, isSigned, type Value } from '../ir/ir';
import type { Gang } from './gang';
import { divideUnsigned128 } from './gpu/routines';
import { constant, typed, type Operand, type Writer } from './writer';

type Parts = { quot: Operand; rem: Operand };

function toInteger(writer: Writer, opcode: string, x: Operand, element: string): Operand {
  const whole = writer.cast(opcode, x, element);
  return writer.assign(whole.type, `freeze ${typed(whole)}`);
}

function divide32(gang: Gang, value: Value, a: Operand, b: Operand): Parts {
  const { writer } = gang;
  const signed = isSigned(value.type);
  const toDouble = (x: Operand): Operand => writer.cast(signed ? 'sitofp' : 'uitofp', x, 'double');
  let ratio: Operand;
  if (!signed && gang.lanes.shapeOf(value.args[1]) === 0) {
    // Half a unit keeps the product clear of the integers by more than its rounding error.
    const inverse = writer.binary('fdiv', constant('double', 1), toDouble(gang.own(value.args[1])));
    ratio = writer.binary('fmul', writer.binary('fadd', toDouble(a), 0.5), writer.splat(inverse, gang.width));
  } else {
    ratio = writer.binary('fdiv', toDouble(a), toDouble(b));
  }
  const quot = toInteger(writer, signed ? 'fptosi' : 'fptoui', ratio, 'i32');
  return { quot, rem: writer.binary('sub', a, writer.binary('mul', quot, b)) };
}

/**
 * The reciprocal is made a little too small, so no estimate is ever too large. The first leaves a quotient below 2^16,
 * and the second is at most one short.
 */
function divideUnsigned64(writer: Writer, a: Operand, b: Operand): Parts {
  const toDouble = (x: Operand): Operand => writer.cast('uitofp', x, 'double');
  const divisor = toDouble(b);
  const inverse = writer.binary('fdiv', writer.like(divisor, 1 - 2 ** -50), divisor);
  const step = (x: Operand): Parts => {
    const quot = toInteger(writer, 'fptoui', writer.binary('fmul', toDouble(x), inverse), 'i64');
    return { quot, rem: writer.binary('sub', x, writer.binary('mul', quot, b)) };
  };
  const first = step(a);
  const second = step(first.rem);
  const short = writer.compare('icmp uge', second.rem, b);
  return {
    quot: writer.binary('add', writer.binary('add', first.quot, second.quot), writer.cast('zext', short, 'i64')),
    rem: writer.select(short, writer.binary('sub', second.rem, b), second.rem),
  };
}

export function negatedIf(writer: Writer, sign: Operand, x: Operand): Operand {
  return writer.select(writer.compare('icmp slt', sign, 0), writer.binary('sub', writer.like(x, 0), x), x);
}

function divideBySizes(
  writer: Writer,
  value: Value,
  a: Operand,
  b: Operand,
  unsigned: (a: Operand, b: Operand) => Operand,
): Operand {
  if (!isSigned(value.type)) return unsigned(a, b);
  const size = unsigned(negatedIf(writer, a, a), negatedIf(writer, b, b));
  return negatedIf(writer, value.op === 'quot' ? writer.binary('xor', a, b) : a, size);
}

/**
 * Horner's rule over the halves of `b`. With `a` below `m`, each quotient is below 2^33, so a double gives it to within
 * 2^-16, and the remainder from the nearest whole one lies within about half of `m` of zero. Its low 64 bits are exact.
 * They give its sign where it is small, and the rounded-off fraction does elsewhere.
 */
function productRemOnLanes(gang: Gang, given: Operand, b: Operand, m: Operand): Operand {
  const { writer } = gang;
  const reduced = writer.variable(given.type, given);
  const isLarge = gang.any(gang.within(writer.compare('icmp uge', given, m)));
  writer.when(isLarge, () => writer.store(divideUnsigned64(writer, given, m).rem, reduced), { odds: 'rare' });
  const a = writer.load(reduced);
  const toDouble = (x: Operand): Operand => writer.cast('uitofp', x, 'double');
  const inverse = writer.binary('fdiv', writer.like(toDouble(m), 1), toDouble(m));
  const ratio = writer.binary('fmul', toDouble(a), inverse);
  const remainder = (low: Operand, estimate: Operand): Operand => {
    const nearest = writer.intrinsic('rint', estimate.type, [estimate]);
    const rest = writer.binary('sub', low, writer.binary('mul', toInteger(writer, 'fptoui', nearest, 'i64'), m));
    const fraction = writer.binary('fsub', estimate, nearest);
    const isFar = writer.compare('fcmp ogt', writer.intrinsic('fabs', fraction.type, [fraction]), 0.25);
    const sign = writer.select(isFar, writer.cast('bitcast', fraction, 'i64'), rest);
    return writer.select(writer.compare('icmp slt', sign, 0), writer.binary('add', rest, m), rest);
  };
  const [high, low] = [writer.binary('lshr', b, 32), writer.binary('and', b, 2 ** 32 - 1)];
  const first = remainder(writer.binary('mul', a, high), writer.binary('fmul', ratio, toDouble(high)));
  const carried = writer.binary('fmul', toDouble(first), writer.binary('fmul', inverse, 2 ** 32));
  return remainder(
    writer.binary('add', writer.binary('shl', first, 32), writer.binary('mul', a, low)),
    writer.binary('fadd', carried, writer.binary('fmul', ratio, toDouble(low))),
  );
}

export function emitProductRem(gang: Gang, value: Value, operands: readonly Operand[]): Operand {
  const { writer } = gang;
  if (gang.lanes.shapeOf(value) === 'varying' || gang.target.isGpu)
    return productRemOnLanes(gang, operands[0], operands[1], operands[2]);
  gang.ensureActive();
  const [a, b, m] = operands.map((operand) => writer.cast('zext', operand, 'i128'));
  return writer.cast('trunc', writer.binary('urem', writer.binary('mul', a, b), m), 'i64');
}

export function emitDivision(gang: Gang, value: Value, a: Operand, b: Operand): Operand {
  const { writer } = gang;
  const op = value.op as keyof Parts;
  const signed = isSigned(value.type);
  const opcode = `${signed ? 's' : 'u'}${op === 'quot' ? 'div' : 'rem'}`;
  const bits = bitsOf(value.type);
  const byConstant = value.args[1].op === 'constant' && value.args[1].detail.constant !== 0n;
  if (bits === 128 && gang.target.isGpu)
    return divideBySizes(writer, value, a, b, (p, q) => divideUnsigned128(writer, p, q, op === 'quot'));
  if (gang.lanes.shapeOf(value) !== 'varying') {
    if (!byConstant) gang.ensureActive();
    return writer.binary(opcode, a, b);
  }
  if (bits === 32) return byConstant ? writer.binary(opcode, a, b) : divide32(gang, value, a, b)[op];
  if (bits === 64 && gang.target.wideIntegers)
    return divideBySizes(writer, value, a, b, (p, q) => divideUnsigned64(writer, p, q)[op]);
  return writer.binary(opcode, a, gang.mask && !byConstant ? writer.select(gang.mask, b, 1) : b);
}
