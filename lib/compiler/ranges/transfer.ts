/** What is known of one value, from what is known of its operands. */
import type { Op, Value } from '../ir/ir';
import { atomForm } from './affine';
import { bigRange, fromNumberRange, NO_BIGINT, rangeOfBigOp, rangeOfWidth, toNumberRange } from './bigints';
import { valueOf, type Bound, type Bounds } from './bounds';
import { joinFacts, type Fact, type Knowledge } from './knowledge';
import { elementRange, rangeOfOp, square } from './numbers';
import {
  ANY_NUMBER,
  clipRange,
  constantRange,
  integers,
  isFinite,
  isIntegerWithin,
  isPoint,
  INT32_MAX,
  INT32_MIN,
  NO_NUMBER,
  range,
  truthRange,
  type Range,
} from './range';

/** The indices that one dimension takes, ends included. */
export interface Extent {
  readonly first: Bound;
  readonly last: Bound;
}

function inputRange(bounds: Bounds, slot: number): Range {
  const input = bounds.input(slot);
  if (!Number.isFinite(input.value)) return ANY_NUMBER;
  const integer = bounds.prove(bounds.apply('isInteger', input), 'eq', 1);
  const point = range(input, input, { integer, minusZero: !integer });
  return integer || isFinite(bounds, point) ? point : ANY_NUMBER;
}

export function factOfLeaf(bounds: Bounds, extents: readonly Extent[], leaf: Value): Fact {
  const { op, type, detail } = leaf;
  if (op === 'input')
    return type === 'bigint' ? rangeOfWidth(detail.bits!, detail.signed!) : inputRange(bounds, detail.slot!);
  if (op === 'item') {
    const { first, last } = extents[detail.dimension!];
    return { ...integers(first, last), affine: atomForm(leaf) };
  }
  // A place-holder, or code that is never reached.
  if (op !== 'constant') return type === 'bigint' ? NO_BIGINT : NO_NUMBER;
  const constant = detail.constant!;
  if (typeof constant === 'bigint') return bigRange(constant, constant);
  return typeof constant === 'boolean' ? truthRange(constant) : constantRange(constant);
}

/** Whether a < b, or a <= b, if that is the same for all their values other than NaN. */
function order(known: Knowledge, a: Value, b: Value, strictly: boolean): boolean | undefined {
  const [yes, no] = strictly ? (['lt', 'le'] as const) : (['le', 'lt'] as const);
  if (a.type === 'bigint') {
    const [x, y] = [known.big(a), known.big(b)];
    return x.hi < y.lo || (!strictly && x.hi === y.lo)
      ? true
      : y.hi < x.lo || (strictly && y.hi === x.lo)
        ? false
        : undefined;
  }
  const { bounds } = known;
  const decide = (x: Range, y: Range): boolean | undefined =>
    bounds.prove(x.hi, yes, y.lo) ? true : bounds.prove(y.hi, no, x.lo) ? false : undefined;
  const [x, y] = [known.range(a), known.range(b)];
  const direct = decide(x, y);
  if (direct !== undefined || !(x.affine || y.affine)) return direct;
  const difference = known.difference(a, b);
  return difference && decide(known.span(difference), constantRange(0));
}

function compare(known: Knowledge, { op, args: [a, b] }: Value): boolean | undefined {
  const comparable = a.type === 'bigint' || !(known.range(a).nan || known.range(b).nan);
  if (op !== 'eq') {
    const ordered = order(known, a, b, op === 'lt');
    return ordered && !comparable ? undefined : ordered;
  }
  if (a === b) return comparable || undefined;
  const [below, above] = [order(known, a, b, true), order(known, b, a, true)];
  if (below || above) return false;
  return below === false && above === false && comparable ? true : undefined;
}

function isInBounds(known: Knowledge, [index, length]: readonly Value[]): true | undefined {
  const { bounds } = known;
  const of = known.tight(index);
  if (!of.integer || of.nan || !bounds.decide(0, 'le', of.lo)) return undefined;
  if (length.invariant) return bounds.decide(of.hi, 'lt', known.range(length).lo) || undefined;
  return order(known, index, length, true) || known.wasBelow(index, length) || undefined;
}

function truthOfOp(known: Knowledge, value: Value): boolean | undefined {
  const { op, args } = value;
  if (op === 'always') return undefined;
  if (op === 'inBounds') return isInBounds(known, args);
  if (op === 'lt' || op === 'le' || op === 'eq') return compare(known, value);
  const truths = args.map((arg) => known.truth(arg));
  if (op === 'not') return truths[0] === undefined ? undefined : !truths[0];
  const decisive = op === 'or';
  return truths.includes(decisive) ? decisive : truths.includes(undefined) ? undefined : !decisive;
}

/** Whether `a % b` is `a - b × quotient`, for a quotient of 0 or 1, and never -0. */
function hasQuotient(known: Knowledge, [a, b]: readonly Value[], quotient: 0 | 1): boolean {
  const { bounds } = known;
  const [x, y] = [known.range(a), known.range(b)];
  if (!isPoint(y) || !y.integer || x.minusZero || !(valueOf(y.lo) > 0)) return false;
  const [least, most] = [bounds.mul(y.lo, quotient), bounds.sub(bounds.mul(y.lo, quotient + 1), 1)];
  if (!isIntegerWithin(bounds, known.tight(a), least, most)) return false;
  // Past 2^53, one less than a multiple rounds back to it.
  return bounds.prove(0, 'lt', y.lo) && bounds.prove(most, 'le', Number.MAX_SAFE_INTEGER);
}

/** Whether a is a multiple of a power of two that is above b, as in `(y << 8) | x`. */
function leavesRoomFor(known: Knowledge, a: Value, b: Value): boolean {
  const { bounds } = known;
  const [form, low] = [known.range(a).affine, known.range(b)];
  const unit = 2 ** (32 - Math.clz32(valueOf(low.hi)));
  const factors = form ? [form.constant, ...form.terms.values()] : [];
  return (
    form !== undefined &&
    factors.every((factor) => valueOf(factor) % unit === 0) &&
    isIntegerWithin(bounds, low, 0, unit - 1) &&
    factors.every((factor) => bounds.prove(bounds.apply('rem', factor, unit), 'eq', 0))
  );
}

/** An addition or subtraction that gives the same here, and keeps an index affine. Else the value's own operation. */
export function plainerOp(known: Knowledge, { op, type, args }: Value): Op {
  if (type !== 'number') return op;
  if (op === 'rem' && hasQuotient(known, args, 1)) return 'sub';
  const [a, b] = args;
  return op === 'or' && (leavesRoomFor(known, a, b) || leavesRoomFor(known, b, a)) ? 'add' : op;
}

/** The operand that a value always equals here, if there is one. */
export function equalOperand(known: Knowledge, { op, type, args }: Value): Value | undefined {
  const [a, b, c] = args;
  if (op === 'select') return known.truth(a) === undefined ? undefined : known.truth(a) ? b : c;
  if (type === 'bool' && (op === 'and' || op === 'or')) {
    return known.truth(a) === (op === 'and') ? b : known.truth(b) === (op === 'and') ? a : undefined;
  }
  if (type !== 'number' || a?.type !== 'number') return undefined;
  const x = known.range(a);
  switch (op) {
    case 'floor':
    case 'ceil':
    case 'trunc':
    case 'round':
      return x.integer ? a : undefined;
    case 'add':
      return b.detail.constant === 0 && !x.minusZero ? a : undefined;
    case 'fround':
      return x.float32 ? a : undefined;
    case 'toInt32':
      return !x.minusZero && isIntegerWithin(known.bounds, x, INT32_MIN, INT32_MAX) ? a : undefined;
    case 'ushr':
      return b.detail.constant === 0 && isIntegerWithin(known.bounds, x, 0, INT32_MAX) ? a : undefined;
    case 'rem':
      return hasQuotient(known, args, 0) ? a : undefined;
    case 'min':
    case 'max': {
      if ([x, known.range(b)].some(({ nan, minusZero }) => nan || minusZero)) return undefined;
      const [lower, upper] = order(known, a, b, false) ? [a, b] : order(known, b, a, false) ? [b, a] : [];
      return op === 'min' ? lower : upper;
    }
    default:
      return undefined;
  }
}

export function factOfOp(known: Knowledge, value: Value): Fact {
  const { bounds } = known;
  const { op, type, args, detail } = value;
  if (op === 'select') return joinFacts(bounds, known.fact(args[1]), known.fact(args[2]));
  if (type === 'bool') return truthRange(truthOfOp(known, value));
  if (op === 'position') return integers(0, 2 ** 52 - 1);
  if (detail.array) {
    const { element, leastSlot, mostSlot, isFlag } = detail.array;
    if (isFlag) return integers(0, 1);
    if (mostSlot !== undefined) return integers(leastSlot ? bounds.input(leastSlot) : 0, bounds.input(mostSlot));
    return type === 'bigint' ? rangeOfWidth(8 * element.bytes, element.signed) : elementRange(element);
  }
  if (op === 'toBigInt') return fromNumberRange(bounds, known.range(args[0]));
  if (op === 'toNumber') return toNumberRange(known.big(args[0]));
  if (type === 'bigint') {
    const operands = args.map((arg) => known.big(arg));
    return rangeOfBigOp(op, operands, detail.bits);
  }
  if (op === 'mul' && args[0] === args[1]) return square(bounds, known.range(args[0]));
  const operands = args.map((arg) => known.withForm(arg));
  const result = rangeOfOp(bounds, plainerOp(known, value), operands);
  if (op !== 'sub' || !operands.every(({ affine }) => affine?.terms.size)) return result;
  // Terms may cancel, as in the length `(i + 1) * w - i * w`, which the operands' ends alone do not show.
  const lo = result.affine ? known.span(result.affine).lo : -Infinity;
  return clipRange(bounds, result, lo, known.mostExcess(args[0], args[1]));
}
