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
import { isShort } from './shorts';
import { exactly, type Step } from './step';
import { fits, smallType } from './types';

const EXACT = { exact: true };

/** The low bits of a number, as ToInt32 takes them. */
export function lowBits(step: Step, value: Value, type: IntegerType): Value {
  const { builder, known } = step;
  const [held, range] = [step.held(value), known.range(value)];
  const direct = isInteger(held.type) || type !== 'u32';
  if (direct && fits(known.bounds, range, type)) return exactly(step, value, type);
  const whole = isInteger(held.type) || held.op === 'constant' ? held : lowBitsOfDouble(step, held, range);
  return builder.value('wrap', type, [whole]);
}

/** The type in which to compare two numbers. */
function commonType(step: Step, args: readonly Value[]): MachineType {
  const { known } = step;
  const ranges = args.map((arg) => known.range(arg));
  const moving = args.filter((arg) => !arg.invariant).map((arg) => step.held(arg).type);
  if (moving.length === 0 || moving.some(isInteger)) {
    const small = smallType(known.bounds, ranges);
    if (small) return small;
    if (moving.every(isInteger) && ranges.every((range) => fits(known.bounds, range, 'i64'))) return 'i64';
  }
  return ranges.every(({ float32 }) => float32) ? 'f32' : 'f64';
}

/** A read that may miss is an integer or NaN. It is compared as an integer, and the answer is no where it missed. */
function comparison(step: Step, { op, args }: Value): Value {
  const { builder, held } = step;
  const mayMiss = (arg: Value): boolean => arg.op === 'select' && Number.isNaN(numberOf(arg.args[2]));
  const found = args.map((arg) => (mayMiss(arg) ? arg.args[1] : arg));
  const isWord = (arg: Value): boolean => arg.op === 'constant' || held(arg).type === 'i32';
  const strips = args.some(mayMiss) && found.every(isWord) && found.every((arg) => !step.types.wraps(arg));
  const operands = strips ? found : args;
  const type = commonType(step, operands);
  const answer = builder.value(
    op,
    'bool',
    operands.map((arg) => exactly(step, arg, type)),
  );
  return strips ? args.filter(mayMiss).reduce((all, arg) => builder.and(held(arg.args[0]), all), answer) : answer;
}

/** The type of an index into an array of this length. */
export function indexType({ known }: Step, length: Range): IntegerType {
  return known.bounds.prove(length.hi, 'le', INT32_MAX) ? 'i32' : 'i64';
}

function inBounds(step: Step, [index, length]: readonly Value[]): Value {
  const { builder, known } = step;
  const [held, range] = [step.held(index), known.range(index)];
  if (isInteger(held.type)) {
    // A negative index wraps to one that is too large.
    const narrow = held.type !== 'i64' && indexType(step, known.range(length)) === 'i32';
    const [signed, unsigned] = narrow ? ([held.type, 'u32'] as const) : (['i64', 'u64'] as const);
    const wrapped = builder.value('wrap', unsigned, [exactly(step, index, signed)]);
    return builder.compare('lt', wrapped, exactly(step, length, unsigned));
  }
  const x = exactly(step, index, 'f64');
  const tests = [builder.compare('lt', x, exactly(step, length, 'f64'))];
  if (!isNotNegative(known.bounds, range)) tests.push(builder.compare('le', builder.constant(0, 'f64'), x));
  if (!range.integer) tests.push(builder.compare('eq', builder.unary('trunc', x), x));
  return tests.reduce((a, b) => builder.and(a, b));
}

/** A division of integers by a positive constant, rounded towards zero, if that is what this value is. */
function integerQuotient(step: Step, { op, args: [ratio] }: Value): Value | undefined {
  const { builder, known } = step;
  if (ratio.op !== 'div' || !(numberOf(ratio.args[1])! > 0)) return undefined;
  const ranges = ratio.args.map((arg) => known.range(arg));
  const type = smallType(known.bounds, ranges);
  if (!type || isFloat(step.held(ratio.args[0]).type)) return undefined;
  if (op === 'floor' && !isNotNegative(known.bounds, ranges[0])) return undefined;
  return builder.binary('quot', exactly(step, ratio.args[0], type), exactly(step, ratio.args[1], type));
}

function modular(step: Step, value: Value, type: IntegerType, op = value.op): Value {
  const { builder, known, types } = step;
  const exact = !types.wraps(value) && value.args.every((arg) => fits(known.bounds, known.range(arg), type));
  const args = value.args.map((arg) => (type === 'i64' ? exactly(step, arg, type) : lowBits(step, arg, type)));
  return builder.value(op, type, args, exact ? EXACT : undefined);
}

function shift(step: Step, value: Value, type: MachineType): Value {
  const { builder, known } = step;
  const [a, b] = value.args;
  const inType = value.op === 'ushr' ? 'u32' : 'i32';
  const count = numberOf(b);
  // An affine form shows that no bits are lost, and a product keeps the stride across lanes.
  if (value.op === 'shl' && count !== undefined && known.range(value).affine && count >= 0 && count < 31) {
    return builder.value('mul', 'i32', [lowBits(step, a, 'i32'), builder.constant(2 ** count, 'i32')], EXACT);
  }
  const bits = builder.and(lowBits(step, b, inType), builder.constant(31, inType));
  const masked = count === undefined ? bits : builder.constant(count & 31, inType);
  return builder.value('wrap', type, [
    builder.binary(value.op === 'shl' ? 'shl' : 'shr', lowBits(step, a, inType), masked),
  ]);
}

function integerRemainder(step: Step, value: Value, type: IntegerType): Value {
  const { builder, known } = step;
  const ranges = value.args.map((arg) => known.range(arg));
  const [plusA, plusB] = ranges.map((range) => isNotNegative(known.bounds, range));
  const inType = plusA && plusB ? 'u32' : type;
  const [a, b] = value.args.map((arg) => exactly(step, arg, inType));
  // The lowest integer divided by -1 would trap.
  const one = builder.constant(1, inType);
  const divisor = plusB ? b : builder.select(builder.compare('eq', b, builder.constant(-1, inType)), one, b);
  return builder.value('convert', type, [builder.binary('rem', a, divisor)]);
}

function clampedByte(step: Step, x: Value): Value {
  const { builder, known } = step;
  const held = step.held(x);
  if (!isInteger(held.type)) return clampedByteOfDouble(step, held, known.range(x));
  if (isWithin(known.bounds, known.range(x), 0, 255)) return exactly(step, x, 'i32');
  const detail = held.type === 'i32' && isShort(known.range(x)) ? { isShort: true } : undefined;
  const bounded = (op: 'min' | 'max', value: Value, end: number): Value =>
    builder.value(op, held.type, [value, builder.constant(end, held.type)], detail);
  return builder.value('convert', 'i32', [bounded('min', bounded('max', held, 0), 255)]);
}

/** Gives a value of `type`, or of any type that holds the result. */
export function narrowNumberOp(step: Step, value: Value, type: MachineType): Value {
  const { builder, known } = step;
  const { op, args } = value;
  const all = (as: MachineType): Value[] => args.map((arg) => exactly(step, arg, as));
  switch (op) {
    case 'lt':
    case 'le':
    case 'eq':
      return comparison(step, value);
    case 'inBounds':
      return inBounds(step, args);
    case 'add':
    case 'sub':
    case 'mul':
    case 'neg':
      return isInteger(type) ? modular(step, value, type) : builder.value(op, type, all(type));
    case 'imul': {
      const operands = args.map((arg) => lowBits(step, arg, 'i32'));
      return builder.value('mul', 'i32', operands, known.range(value).affine ? EXACT : undefined);
    }
    case 'and':
    case 'or':
    case 'xor':
    case 'clz32':
      return builder.value(
        op,
        'i32',
        args.map((arg) => lowBits(step, arg, 'i32')),
      );
    case 'shl':
    case 'shr':
    case 'ushr':
      return shift(step, value, type);
    case 'toInt32': {
      const quotient = integerQuotient(step, value);
      return quotient ? builder.value('wrap', 'i32', [quotient]) : lowBits(step, args[0], 'i32');
    }
    case 'highWord':
    case 'lowWord': {
      const bits = builder.value('bitcast', 'u64', all('f64'));
      return builder.value('wrap', 'i32', [
        op === 'lowWord' ? bits : builder.binary('shr', bits, builder.constant(32, 'u64')),
      ]);
    }
    case 'floatBits':
      return builder.value('bitcast', 'i32', all('f32'));
    case 'fromFloatBits':
      return builder.value('bitcast', 'f32', [lowBits(step, args[0], 'i32')]);
    case 'fromWords': {
      const [high, low] = args.map((arg) => builder.value('wrap', 'u64', [lowBits(step, arg, 'u32')]));
      return builder.value('bitcast', 'f64', [
        builder.or(builder.binary('shl', high, builder.constant(32, 'u64')), low),
      ]);
    }
    case 'call':
      if (value.detail.routine) return builder.value(op, 'f64', all('f64'), value.detail);
      builder.bail('guess');
      return builder.unset('f64');
    case 'toClampedByte':
      return clampedByte(step, args[0]);
    case 'rem':
      return isInteger(type) ? integerRemainder(step, value, type) : remainderOfDoubles(step, value);
    case 'min':
    case 'max':
      return isInteger(type) ? builder.value(op, type, all(type)) : extremeOfDoubles(step, value);
    case 'abs':
      return type === 'u32' ? all(type)[0] : builder.value(op, type, all(type));
    case 'sign':
      return signOf(builder, all(type)[0]);
    case 'floor':
    case 'trunc':
      return (
        (step.types.showsZeroSign(value) ? undefined : integerQuotient(step, value)) ??
        builder.value(op, 'f64', all('f64'))
      );
    case 'round':
      return roundDouble(builder, all('f64')[0]);
    case 'fround':
      return builder.value('convert', 'f32', step.held(args[0]).type === 'i64' ? all('f64') : [step.held(args[0])]);
    default:
      return builder.value(op, 'f64', all('f64'));
  }
}
