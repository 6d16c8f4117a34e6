/** Operations that touch no memory. No instruction has a fast-math flag, so each gives IEEE's own result. */
import { bitsOf, isFloat, isSigned, type Type, type Value } from '../ir/ir';
import { emitDivision, emitProductRem, negatedIf } from './division';
import type { Gang } from './gang';
import { floatToUnsigned128, FMOD, FMOD_NEEDS, unsigned128ToFloat } from './gpu/routines';
import { opaque } from './opaque';
import { constant, scalarType, typed, widthOf, type Operand, type Writer } from './writer';

/** Between 128 bits and a float, by way of the value's size. */
function convertWide(writer: Writer, x: Operand, from: Type, to: Type): Operand {
  if (isFloat(from)) {
    const size = floatToUnsigned128(writer, writer.intrinsic('fabs', x.type, [x]));
    const whole = writer.select(
      writer.compare('fcmp olt', x, 0),
      writer.binary('sub', writer.like(size, 0), size),
      size,
    );
    return writer.assign(whole.type, `freeze ${typed(whole)}`);
  }
  if (!isSigned(from)) return unsigned128ToFloat(writer, x, scalarType(to));
  const size = unsigned128ToFloat(writer, negatedIf(writer, x, x), scalarType(to));
  return writer.select(writer.compare('icmp slt', x, 0), writer.assign(size.type, `fneg ${typed(size)}`), size);
}

const hidden = ({ writer, width, target }: Gang, x: Operand): Operand =>
  opaque(writer, x, width === 1 && !target.isGpu);

/** LLVM redoes scalar sums and products of converted integers as integers, and can pick a type too narrow for them. */
const keptFloat = (gang: Gang, x: Operand): Operand => (widthOf(x.type) ? x : hidden(gang, x));

function convert(gang: Gang, x: Operand, from: Type, to: Type): Operand {
  const { writer, target } = gang;
  const element = scalarType(to);
  if (target.isGpu && isFloat(from) !== isFloat(to) && Math.max(bitsOf(from), bitsOf(to)) === 128)
    return convertWide(writer, x, from, to);
  const widens = bitsOf(to) > bitsOf(from);
  if (isFloat(from) && isFloat(to)) return writer.cast(widens ? 'fpext' : 'fptrunc', x, element);
  // LLVM would narrow a choice of 0 or -1 to one bit, which its GPU target converts to +1.
  if (isFloat(to) && isSigned(from)) return writer.cast('sitofp', target.isGpu ? opaque(writer, x) : x, element);
  if (isFloat(to)) return writer.cast('uitofp', x, element);
  if (!isFloat(from)) return writer.cast(widens ? (isSigned(from) ? 'sext' : 'zext') : 'trunc', x, element);
  // Where the value does not fit, nothing observes the result, but it must not be poison.
  const whole = writer.cast(isSigned(to) ? 'fptosi' : 'fptoui', keptFloat(gang, x), element);
  return writer.assign(whole.type, `freeze ${typed(whole)}`);
}

/** Calls a C function of doubles for each lane that is on. A loop keeps the calls from crowding the code around. */
function callRoutine(gang: Gang, routine: string, args: readonly Operand[]): Operand {
  const { writer } = gang;
  writer.define(`declare double @${routine}(${args.map(() => 'double').join(', ')}) nobuiltin nounwind readnone`);
  if (!widthOf(args[0].type)) {
    gang.ensureActive();
    return writer.call(`@${routine}`, 'double', args);
  }
  const result = writer.variable(args[0].type, args[0]);
  gang.eachLane((lane) => {
    const operands = args.map((arg) => writer.extract(arg, lane));
    writer.store(writer.insert(writer.load(result), writer.call(`@${routine}`, 'double', operands), lane), result);
  });
  return writer.load(result);
}

function onFloats(gang: Gang, value: Value, args: Operand[]): Operand {
  const { writer } = gang;
  const { op } = value;
  const [a, b] = args;
  if (op === 'rem' && gang.target.isGpu) {
    for (const text of [FMOD, ...FMOD_NEEDS]) writer.define(text);
    return writer.call('@remainder.f64', 'double', args);
  }
  if (op === 'rem' || op === 'call') return callRoutine(gang, value.detail.routine ?? 'fmod', args);
  if (op === 'add' || op === 'sub' || op === 'mul' || op === 'div') return writer.binary(`f${op}`, a, b);
  if (op === 'eq') return writer.compare('fcmp oeq', keptFloat(gang, a), b);
  if (op === 'lt' || op === 'le') {
    // LLVM 14 to 19 merge two minima or maxima that treat NaN differently, and some hold that `1 / -0` is not below zero.
    const [left, right] = value.args;
    const hidesLeft = right.op !== 'constant' && (left.op === 'constant' || left.id < right.id);
    return writer.compare(`fcmp o${op}`, hidesLeft ? hidden(gang, a) : a, hidesLeft ? b : hidden(gang, b));
  }
  if (op === 'neg') return writer.assign(a.type, `fneg ${typed(a)}`);
  return writer.intrinsic(op === 'abs' ? 'fabs' : op, a.type, args);
}

function onIntegers(gang: Gang, value: Value, [a, b]: Operand[], signed: boolean): Operand {
  const { writer } = gang;
  const { op } = value;
  const sign = signed ? 's' : 'u';
  // The flag lets LLVM widen a counter. It is kept off vectors, whose idle lanes may overflow.
  const noWrap =
    value.detail.exact && signed && gang.lanes.shapeOf(value) !== 'varying' && !gang.mayBeEmpty ? ' nsw' : '';
  switch (op) {
    case 'add':
    case 'sub':
    case 'mul':
      return writer.binary(op + noWrap, a, b);
    case 'neg':
      return writer.binary('sub', writer.like(a, 0), a);
    case 'and':
    case 'or':
      if (value.type !== 'bool') return writer.binary(op, a, b);
      // Where a decides, b may be poison.
      return op === 'and' ? writer.select(a, b, 0) : writer.select(a, writer.like(a, 1), b);
    case 'not':
      return writer.binary('xor', a, 1);
    case 'quot':
    case 'rem':
      return emitDivision(gang, value, a, b);
    case 'shr':
      return writer.binary(signed ? 'ashr' : 'lshr', a, b);
    case 'lt':
    case 'le':
    case 'eq':
      return writer.compare(`icmp ${op === 'eq' ? op : sign + op}`, a, b);
    case 'min':
    case 'max':
      return writer.intrinsic(sign + op, a.type, [a, b]);
    case 'abs':
    case 'clz32':
      return writer.intrinsic(op === 'abs' ? op : 'ctlz', a.type, [a, constant('i1', false)]);
    default:
      return writer.binary(op, a, b);
  }
}

export function emitArithmetic(gang: Gang, value: Value): Operand {
  const { writer, lanes } = gang;
  const { op, type, args } = value;
  if (op === 'always') return constant('i1', true);
  if (op === 'position') return gang.position;
  const shape = lanes.shapeOf(value);
  const onBases = shape !== 'varying' && args.some((arg) => lanes.shapeOf(arg) !== 0);
  const operand = (arg: Value): Operand => (onBases ? gang.base(arg) : gang.as(arg, shape));

  if (op === 'select') {
    const [condition, yes, no] = args;
    return writer.select(
      lanes.shapeOf(condition) === 0 ? gang.own(condition) : gang.vector(condition),
      operand(yes),
      operand(no),
    );
  }
  const operands = args.map(operand);
  if (op === 'productRem') return emitProductRem(gang, value, operands);
  if (op === 'bitcast') return writer.cast('bitcast', operands[0], scalarType(type));
  if (op === 'convert' || op === 'wrap') return onBases ? operands[0] : convert(gang, operands[0], args[0].type, type);
  if (isFloat(args[0].type)) return onFloats(gang, value, operands);
  if (gang.isShort && value.detail.isShort && shape === 'varying') {
    // LLVM cancels each widening against the next operation's narrowing.
    const { onBytes } = value.detail;
    const narrowed = operands.map((each) => writer.cast('trunc', each, onBytes ? 'i8' : 'i16'));
    return writer.cast(onBytes ? 'zext' : 'sext', onIntegers(gang, value, narrowed, !onBytes), 'i32');
  }
  const result = onIntegers(gang, value, operands, onBases || isSigned(args[0].type));
  // The difference of two values with the same stride is uniform.
  return onBases && shape === 0 ? writer.cast('trunc', result, scalarType(type)) : result;
}

/** A uniform sum or product again, in 64 bits. LLVM drops whichever of the two goes unused. */
export function emitBase(gang: Gang, value: Value): Operand | undefined {
  if (!value.detail.exact || gang.lanes.shapeOf(value) !== 0) return undefined;
  const bases = value.args.map((arg) => gang.base(arg));
  return onIntegers(gang, value, bases, true);
}
