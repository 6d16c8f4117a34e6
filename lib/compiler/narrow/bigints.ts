/** Operations on BigInts, in 64, 128 or 256 bits. An item whose values need more is handed to V8. */
import { bitsOf, isFloat, isSigned, type IntegerType, type MachineType, type Value } from '../ir/ir';
import { bigRange, containsBig, rangeOfWidth, type BigRange } from '../ranges/bigints';
import { exactly, type Step } from './step';
import { bigType, rangeOfType } from './types';

const WIDEST = rangeOfType('i256');
/** Products and shifts of such values fit the widest type. LLVM also divides and converts nothing wider. */
const HALF = rangeOfType('i128');

export function bigLowBits(step: Step, value: Value, type: IntegerType): Value {
  return step.builder.value('wrap', type, [step.held(value)]);
}

/** Bails unless the value is within the limits. */
function confine(step: Step, value: Value, { lo, hi }: BigRange): void {
  const { builder } = step;
  const [held, range] = [step.held(value), step.known.big(value)];
  const own = rangeOfType(held.type as IntegerType);
  if (range.lo < lo && own.lo < lo) builder.bail('guess', builder.compare('lt', held, builder.constant(lo, held.type)));
  if (range.hi > hi && own.hi > hi) builder.bail('guess', builder.compare('lt', builder.constant(hi, held.type), held));
}

/** A type of at most 128 bits that holds these values, or else the item bails. */
function atMost128(step: Step, values: readonly Value[]): IntegerType {
  const ranges = values.map((value) => step.known.big(value));
  const type = bigType(...ranges);
  if (type !== 'i256') return type;
  const capped = ranges.every(({ lo }) => lo >= 0n) ? 'u128' : 'i128';
  for (const value of values) confine(step, value, rangeOfType(capped));
  return capped;
}

/** Modular arithmetic can stay on lanes, which have no 128-bit integers. */
function productRem(step: Step, { op, args: [product, modulus] }: Value): Value | undefined {
  const fits = (value: Value): boolean => containsBig(rangeOfType('u64'), step.known.big(value));
  if (op !== 'rem' || product.op !== 'mul' || fits(product) || !step.target.wideIntegers) return undefined;
  const operands = [...product.args, modulus];
  if (!operands.every(fits)) return undefined;
  return step.builder.value(
    'productRem',
    'u64',
    operands.map((operand) => exactly(step, operand, 'u64')),
  );
}

function divide(step: Step, value: Value, type: IntegerType): Value {
  const { builder, known } = step;
  const modular = productRem(step, value);
  if (modular) return builder.value('wrap', type, [modular]);
  const [dividend, divisor] = value.args.map((arg) => known.big(arg));
  let inType = atMost128(step, value.args);
  if (dividend.lo >= 0n && divisor.lo >= 0n) inType = bitsOf(inType) === 64 ? 'u64' : 'u128';
  const [a, b] = value.args.map((arg) => exactly(step, arg, inType));
  const toResult = (x: Value): Value => builder.value('wrap', type, [x]);
  if (divisor.lo >= 0n || divisor.hi < -1n) return toResult(builder.binary(value.op, a, b));

  // The lowest integer divided by -1 would trap.
  const negates = builder.compare('eq', b, builder.constant(-1n, inType));
  const result = toResult(builder.binary(value.op, a, builder.select(negates, builder.constant(1n, inType), b)));
  return value.op === 'quot' ? builder.select(negates, builder.unary('neg', result), result) : result;
}

function shift(step: Step, value: Value, type: IntegerType, tooWide: boolean): Value {
  const { builder, known } = step;
  const [a, b] = value.args;
  const sign = value.op === 'shl' ? 1n : -1n;
  const ends = [known.big(b).lo * sign, known.big(b).hi * sign];
  const [goesLeft, goesRight] = [ends.some((end) => end > 0n), ends.some((end) => end < 0n)];
  if (tooWide && goesLeft) {
    confine(step, a, HALF);
    confine(step, b, sign > 0n ? bigRange(WIDEST.lo, 127n) : bigRange(-127n, WIDEST.hi));
  }

  // The count, leftwards, brought within ±256. No type is wider, so nothing changes beyond that.
  let count = step.held(b);
  if (known.big(b).hi > 256n) count = builder.binary('min', count, builder.constant(256n, count.type));
  if (known.big(b).lo < -256n && isSigned(count.type))
    count = builder.binary('max', count, builder.constant(-256n, count.type));
  const given = builder.value('convert', 'i64', [count]);
  const [left, right] = [
    sign > 0n ? given : builder.unary('neg', given),
    sign > 0n ? builder.unary('neg', given) : given,
  ];

  const by = (op: 'shl' | 'shr', x: Value, distance: Value, reach: bigint): Value => {
    const last = builder.constant(bitsOf(x.type) - 1, 'i64');
    const mayPass = reach >= BigInt(bitsOf(x.type));
    const within = mayPass ? builder.binary('min', distance, last) : distance;
    const moved = builder.binary(op, x, builder.value('wrap', x.type, [within]));
    const keepsSign = op === 'shr' && isSigned(x.type);
    return mayPass && !keepsSign
      ? builder.select(builder.compare('lt', last, distance), builder.constant(0n, x.type), moved)
      : moved;
  };
  const farthest = (direction: bigint): bigint => ends.map((end) => end * direction).reduce((x, y) => (x > y ? x : y));
  const leftwards = (): Value => by('shl', bigLowBits(step, a, type), left, farthest(1n));
  const rightwards = (): Value => builder.value('wrap', type, [by('shr', step.held(a), right, farthest(-1n))]);
  if (!goesLeft || !goesRight) return goesRight ? rightwards() : leftwards();
  return builder.select(builder.compare('lt', left, builder.constant(0n, 'i64')), rightwards(), leftwards());
}

function truncate(step: Step, value: Value, type: IntegerType, tooWide: boolean): Value {
  const { builder } = step;
  const bits = value.detail.bits!;
  const signed = value.op === 'asIntN';
  if (tooWide && !signed) confine(step, value.args[0], bigRange(0n, WIDEST.hi));
  const x = bigLowBits(step, value.args[0], type);
  if (bits >= bitsOf(type)) return x;
  if (!signed) return builder.and(x, builder.constant(rangeOfWidth(bits, false).hi, type));
  const spare = builder.constant(bitsOf(type) - bits, type);
  return builder.binary('shr', builder.binary('shl', x, spare), spare);
}

function fromNumber(step: Step, value: Value, type: IntegerType): Value {
  const { builder } = step;
  const held = step.held(value.args[0]);
  if (!isFloat(held.type) || type !== 'i256') return builder.value('convert', type, [held]);
  const x = builder.value('convert', 'f64', [held]);
  builder.bail('guess', builder.compare('le', builder.constant(2 ** 127, 'f64'), builder.unary('abs', x)));
  return builder.value('convert', type, [builder.value('convert', 'i128', [x])]);
}

export function narrowBigIntOp(step: Step, value: Value, type: MachineType): Value {
  const { builder, known } = step;
  const { op, args } = value;
  if (op === 'toNumber') return builder.value('convert', type, [exactly(step, args[0], atMost128(step, args))]);
  if (type === 'bool') {
    const common = bigType(...args.map((arg) => known.big(arg)));
    return builder.value(
      op,
      type,
      args.map((arg) => exactly(step, arg, common)),
    );
  }
  const whole = type as IntegerType;
  const tooWide = type === 'i256' && !containsBig(WIDEST, known.big(value));
  switch (op) {
    case 'toBigInt':
      return fromNumber(step, value, whole);
    case 'quot':
    case 'rem':
      return divide(step, value, whole);
    case 'shl':
    case 'shr':
      return shift(step, value, whole, tooWide);
    case 'asIntN':
    case 'asUintN':
      return truncate(step, value, whole, tooWide);
  }
  if (tooWide && op !== 'and' && op !== 'or' && op !== 'xor') {
    for (const arg of args) confine(step, arg, op === 'mul' ? HALF : rangeOfWidth(254, true));
  }
  return builder.value(
    op,
    type,
    args.map((arg) => bigLowBits(step, arg, whole)),
  );
}
