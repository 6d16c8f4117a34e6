/** Operations on numbers, in machine types. */
import { isFloat, isInteger, numberOf, type IntegerType, type MachineType, type Value } from '../ir/ir';
import { INT32_MAX, isNotNegative, isWithin, type Range } from '../ranges/range';
import {
  clampedByteOfDouble,
  extremeOfDoubles,
  lowBitsOfDouble,
  remainderOfDoubles,
  roundDouble,
  signOf,
} from './floats';
import { exactly, type Site } from './site';
import { fits, smallType } from './types';

const EXACT = { exact: true };

/** The low bits of a number, as ToInt32 takes them. */
export function lowBits(site: Site, value: Value, type: IntegerType): Value {
  const { builder, known } = site;
  const [held, range] = [site.held(value), known.range(value)];
  const direct = isInteger(held.type) || type !== 'u32';
  if (direct && fits(known.bounds, range, type)) return exactly(site, value, type);
  const whole = isInteger(held.type) || held.op === 'constant' ? held : lowBitsOfDouble(site, held, range);
  return builder.value('wrap', type, [whole]);
}

/** The type in which to compare two numbers. */
function commonType(site: Site, args: readonly Value[]): MachineType {
  const { known } = site;
  const ranges = args.map((arg) => known.range(arg));
  const moving = args.filter((arg) => !arg.invariant).map((arg) => site.held(arg).type);
  if (moving.length === 0 || moving.some(isInteger)) {
    const small = smallType(known.bounds, ranges);
    if (small) return small;
    if (moving.every(isInteger) && ranges.every((range) => fits(known.bounds, range, 'i64'))) return 'i64';
  }
  return ranges.every(({ float32 }) => float32) ? 'f32' : 'f64';
}

/** The type of an index into an array of this length. */
export function indexType({ known }: Site, length: Range): IntegerType {
  return known.bounds.prove(length.hi, 'le', INT32_MAX) ? 'i32' : 'i64';
}

function inBounds(site: Site, [index, length]: readonly Value[]): Value {
  const { builder, known } = site;
  const [held, range] = [site.held(index), known.range(index)];
  if (isInteger(held.type)) {
    // A negative index wraps to one that is too large.
    const narrow = held.type !== 'i64' && indexType(site, known.range(length)) === 'i32';
    const [signed, unsigned] = narrow ? ([held.type, 'u32'] as const) : (['i64', 'u64'] as const);
    const wrapped = builder.value('wrap', unsigned, [exactly(site, index, signed)]);
    return builder.compare('lt', wrapped, exactly(site, length, unsigned));
  }
  const x = exactly(site, index, 'f64');
  const tests = [builder.compare('lt', x, exactly(site, length, 'f64'))];
  if (!isNotNegative(known.bounds, range)) tests.push(builder.compare('le', builder.constant(0, 'f64'), x));
  if (!range.integer) tests.push(builder.compare('eq', builder.unary('trunc', x), x));
  return tests.reduce((a, b) => builder.and(a, b));
}

/** A division of integers by a positive constant, rounded towards zero, if that is what this value is. */
function integerQuotient(site: Site, { op, args: [ratio] }: Value): Value | undefined {
  const { builder, known } = site;
  if (ratio.op !== 'div' || !(numberOf(ratio.args[1])! > 0)) return undefined;
  const ranges = ratio.args.map((arg) => known.range(arg));
  const type = smallType(known.bounds, ranges);
  if (!type || isFloat(site.held(ratio.args[0]).type)) return undefined;
  if (op === 'floor' && !isNotNegative(known.bounds, ranges[0])) return undefined;
  return builder.binary('quot', exactly(site, ratio.args[0], type), exactly(site, ratio.args[1], type));
}

function modular(site: Site, value: Value, type: IntegerType, op = value.op): Value {
  const { builder, known, types } = site;
  const exact = !types.wraps(value) && value.args.every((arg) => fits(known.bounds, known.range(arg), type));
  const args = value.args.map((arg) => (type === 'i64' ? exactly(site, arg, type) : lowBits(site, arg, type)));
  return builder.value(op, type, args, exact ? EXACT : undefined);
}

function shift(site: Site, value: Value, type: MachineType): Value {
  const { builder, known } = site;
  const [a, b] = value.args;
  const inType = value.op === 'ushr' ? 'u32' : 'i32';
  const count = numberOf(b);
  // An affine form shows that no bits are lost, and a product keeps the stride across lanes.
  if (value.op === 'shl' && count !== undefined && known.range(value).affine && count >= 0 && count < 31) {
    return builder.value('mul', 'i32', [lowBits(site, a, 'i32'), builder.constant(2 ** count, 'i32')], EXACT);
  }
  const bits = builder.and(lowBits(site, b, inType), builder.constant(31, inType));
  const masked = count === undefined ? bits : builder.constant(count & 31, inType);
  return builder.value('wrap', type, [
    builder.binary(value.op === 'shl' ? 'shl' : 'shr', lowBits(site, a, inType), masked),
  ]);
}

function integerRemainder(site: Site, value: Value, type: IntegerType): Value {
  const { builder, known } = site;
  const ranges = value.args.map((arg) => known.range(arg));
  const [plusA, plusB] = ranges.map((range) => isNotNegative(known.bounds, range));
  const inType = plusA && plusB ? 'u32' : type;
  const [a, b] = value.args.map((arg) => exactly(site, arg, inType));
  // The lowest integer divided by -1 would trap.
  const one = builder.constant(1, inType);
  const divisor = plusB ? b : builder.select(builder.compare('eq', b, builder.constant(-1, inType)), one, b);
  return builder.value('convert', type, [builder.binary('rem', a, divisor)]);
}

function clampedByte(site: Site, x: Value): Value {
  const { builder, known } = site;
  const held = site.held(x);
  if (!isInteger(held.type)) return clampedByteOfDouble(builder, held);
  if (isWithin(known.bounds, known.range(x), 0, 255)) return exactly(site, x, 'i32');
  const notBelow = builder.binary('max', held, builder.constant(0, held.type));
  return builder.value('convert', 'i32', [builder.binary('min', notBelow, builder.constant(255, held.type))]);
}

/** Gives a value of `type`, or of any type that holds the result. */
export function narrowNumberOp(site: Site, value: Value, type: MachineType): Value {
  const { builder, known } = site;
  const { op, args } = value;
  const all = (as: MachineType): Value[] => args.map((arg) => exactly(site, arg, as));
  switch (op) {
    case 'lt':
    case 'le':
    case 'eq':
      return builder.value(op, 'bool', all(commonType(site, args)));
    case 'inBounds':
      return inBounds(site, args);
    case 'add':
    case 'sub':
    case 'mul':
    case 'neg':
      return isInteger(type) ? modular(site, value, type) : builder.value(op, type, all(type));
    case 'imul': {
      const operands = args.map((arg) => lowBits(site, arg, 'i32'));
      return builder.value('mul', 'i32', operands, known.range(value).affine ? EXACT : undefined);
    }
    case 'and':
    case 'or':
    case 'xor':
    case 'clz32':
      return builder.value(
        op,
        'i32',
        args.map((arg) => lowBits(site, arg, 'i32')),
      );
    case 'shl':
    case 'shr':
    case 'ushr':
      return shift(site, value, type);
    case 'toInt32': {
      const quotient = integerQuotient(site, value);
      return quotient ? builder.value('wrap', 'i32', [quotient]) : lowBits(site, args[0], 'i32');
    }
    case 'toClampedByte':
      return clampedByte(site, args[0]);
    case 'rem':
      return isInteger(type) ? integerRemainder(site, value, type) : remainderOfDoubles(site, value);
    case 'min':
    case 'max':
      return isInteger(type) ? builder.value(op, type, all(type)) : extremeOfDoubles(site, value);
    case 'abs':
      return type === 'u32' ? all(type)[0] : builder.value(op, type, all(type));
    case 'sign':
      return signOf(builder, all(type)[0]);
    case 'floor':
    case 'trunc':
      return (
        (site.types.showsZeroSign(value) ? undefined : integerQuotient(site, value)) ??
        builder.value(op, 'f64', all('f64'))
      );
    case 'round':
      return roundDouble(builder, all('f64')[0]);
    case 'fround':
      return builder.value('convert', 'f32', site.held(args[0]).type === 'i64' ? all('f64') : [site.held(args[0])]);
    default:
      return builder.value(op, 'f64', all('f64'));
  }
}
