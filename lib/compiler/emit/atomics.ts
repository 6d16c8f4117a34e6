import { arrayOf, type Update, type Value } from '../ir/ir';
import type { Gang } from './gang';
import { updateInWord } from './gpu/routines';
import { ArrayAccess } from './memory';
import { scalarType, typed, vectorType, zero, type Operand, type Writer } from './writer';

function updated(writer: Writer, name: string, old: Operand, [operand, expected]: readonly Operand[]): Operand {
  if (name === 'xchg') return operand;
  if (name === 'compareExchange') return writer.select(writer.compare('icmp eq', old, expected), operand, old);
  if (!/min|max/.test(name)) return writer.binary(name, old, operand);
  return writer.intrinsic(name.startsWith('u') ? name : `s${name}`, old.type, [old, operand]);
}

/** A GPU's atomics are on its own copy of the data, and items that run side by side do not depend on their order. */
function applyAtomic(
  gang: Gang,
  update: Update,
  signed: boolean,
  address: Operand,
  given: readonly Operand[],
): Operand {
  const { writer, target } = gang;
  const type = address.type.slice(0, -1);
  const bytes = Number(type.slice(1)) / 8;
  const order = target.isGpu ? 'monotonic' : 'seq_cst';
  const operands = given.map((each) => writer.cast('trunc', each, type));
  const [operand, expected] = operands;
  if (update === 'load') return writer.assign(type, `load atomic ${type}, ${typed(address)} ${order}, align ${bytes}`);
  const name =
    update === 'exchange' ? 'xchg' : (update === 'min' || update === 'max') && !signed ? `u${update}` : update;
  if (target.isGpu && bytes < 4) return updateInWord(writer, address, (old) => updated(writer, name, old, operands));
  if (update !== 'compareExchange')
    return writer.assign(type, `atomicrmw ${name} ${typed(address)}, ${typed(operand)} ${order}`);
  const pair = writer.assign(
    `{ ${type}, i1 }`,
    `cmpxchg ${typed(address)}, ${typed(expected)}, ${typed(operand)} ${order} ${order}`,
  );
  return writer.assign(type, `extractvalue ${typed(pair)}, 0`);
}

/** One atomic instruction for each lane that is on, lowest first. */
export function emitAtomic(gang: Gang, value: Value): Operand {
  const { writer, width } = gang;
  const [index, guard, ...operands] = value.args;
  const { bytes, signed } = arrayOf(value).element;
  const access = new ArrayAccess(gang, arrayOf(value));
  const type = `i${8 * bytes}`;
  const apply = (address: Operand, given: readonly Operand[]): Operand =>
    applyAtomic(gang, value.detail.update!, signed, address, given);

  const resultType = width === 1 ? type : vectorType(width, type);
  const old = writer.variable(resultType, zero(resultType));
  const addresses = access.addresses(index);
  if (width === 1) {
    const given = operands.map((operand) => gang.own(operand));
    writer.when(gang.own(guard), () => writer.store(apply(addresses, given), old));
  } else {
    const vectors = operands.map((operand) => gang.vector(operand));
    gang.eachLane((lane) => {
      const given = vectors.map((vector) => writer.extract(vector, lane));
      writer.store(writer.insert(writer.load(old), apply(writer.extract(addresses, lane), given), lane), old);
    }, access.maskFor(guard));
  }
  return writer.cast(signed ? 'sext' : 'zext', writer.load(old), scalarType(value.type));
}
