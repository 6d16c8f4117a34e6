/** Local rewrites that hold for every input. The builder tries them on each value that it is asked for. */
import type { Builder } from './builder';
import { ON_BIGINTS, ON_NUMBERS, type NumberOp } from './evaluate';
import {
  bitsOf,
  constantOf,
  isInteger,
  isSigned,
  numberOf,
  type Constant,
  type Detail,
  type Op,
  type Type,
  type Value,
} from './ir';

function cast(constant: Constant, type: Type): Constant | undefined {
  if (type === 'f32') return Math.fround(Number(constant));
  if (!isInteger(type)) return Number(constant);
  if (typeof constant === 'number' && !Number.isFinite(constant)) return 0n;
  const whole = typeof constant === 'number' ? BigInt(Math.trunc(constant)) : BigInt(constant);
  return isSigned(type) ? BigInt.asIntN(bitsOf(type), whole) : BigInt.asUintN(bitsOf(type), whole);
}

function fold(op: Op, type: Type, [a, b]: Constant[], detail: Detail): Constant | undefined {
  switch (op) {
    case 'lt':
      return a < b;
    case 'le':
      return a <= b;
    case 'eq':
      return a === b;
    case 'not':
      return !a;
    case 'convert':
    case 'wrap':
    case 'toNumber':
      return cast(a, type);
    case 'toBigInt':
      return Number.isInteger(a) ? BigInt(a) : undefined;
    case 'asIntN':
    case 'asUintN':
      return BigInt[op](detail.bits!, a as bigint);
  }
  if (type === 'number' && op in ON_NUMBERS) return ON_NUMBERS[op as NumberOp](a as number, b as number);
  return type === 'bigint' ? ON_BIGINTS[op]?.(a as bigint, b as bigint) : undefined;
}

function simplifyLogic(builder: Builder, op: 'and' | 'or', a: Value, b: Value): Value | undefined {
  const decisive = op === 'or';
  if (a === b || constantOf(a) === decisive || constantOf(b) === !decisive) return a;
  if (constantOf(b) === decisive || constantOf(a) === !decisive) return b;
  const opposed = (a.op === 'not' && a.args[0] === b) || (b.op === 'not' && b.args[0] === a);
  return opposed ? builder.constant(decisive) : undefined;
}

function simplifySelect(builder: Builder, [condition, yes, no]: readonly Value[]): Value | undefined {
  if (condition.op === 'constant') return constantOf(condition) ? yes : no;
  if (yes === no || no.op === 'unset') return yes;
  if (yes.op === 'unset') return no;
  if (condition.op === 'not') return builder.select(condition.args[0], no, yes);
  if (yes.type !== 'bool') return undefined;
  if (constantOf(no) === false) return builder.and(condition, yes);
  if (constantOf(yes) === true) return builder.or(condition, no);
  if (constantOf(yes) === false) return builder.and(builder.not(condition), no);
  return undefined;
}

const INT32_RESULTS = new Set<Op>([
  'toInt32',
  'and',
  'or',
  'xor',
  'shl',
  'shr',
  'imul',
  'clz32',
  'highWord',
  'lowWord',
  'floatBits',
]);

export function simplify(
  builder: Builder,
  op: Op,
  type: Type,
  args: readonly Value[],
  detail: Detail,
): Value | undefined {
  if (args.length === 0 || detail.array || op === 'call') return undefined;
  if (args.every((arg) => arg.op === 'constant')) {
    const constants = args.map((arg) => constantOf(arg)!);
    const folded = fold(op, type, constants, detail);
    if (folded !== undefined) return builder.constant(folded, type);
  }
  const [a, b] = args;
  switch (op) {
    case 'not':
      return a.op === 'not' ? a.args[0] : undefined;
    case 'select':
      return simplifySelect(builder, args);
    case 'and':
    case 'or':
      if (type === 'bool') return simplifyLogic(builder, op, a, b);
      return op === 'or' && numberOf(b) === 0 ? a : undefined;
    case 'shl':
    case 'shr':
      return numberOf(b) === 0 ? a : undefined;
    case 'mul':
      return numberOf(b) === 1 ? a : numberOf(a) === 1 ? b : undefined;
    case 'toInt32':
      if (INT32_RESULTS.has(a.op)) return a;
      // An element that may be missing stays an integer under a bit operator: NaN is 0 there.
      if (a.op !== 'select' || a.args[2].op !== 'constant') return undefined;
      return builder.select(a.args[0], builder.unary(op, a.args[1]), builder.unary(op, a.args[2]));
    case 'convert':
    case 'wrap':
      if (a.op === 'unset') return builder.unset(type);
      return a.type === type ? a : undefined;
    default:
      return undefined;
  }
}
