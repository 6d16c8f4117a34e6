import { arrayOf, type Value } from '../ir/ir';
import type { Gang } from './gang';
import { ArrayAccess } from './memory';
import { scalarType, typed, vectorType, zero, type Operand } from './writer';

/** One atomic instruction for each lane that is on, lowest first. */
export function emitAtomic(gang: Gang, value: Value): Operand {
  const { writer, width } = gang;
  const [index, guard, ...operands] = value.args;
  const { update } = value.detail;
  const { bytes, signed } = arrayOf(value).element;
  const access = new ArrayAccess(gang, arrayOf(value));
  const type = `i${8 * bytes}`;

  const apply = (address: Operand, given: readonly Operand[]): Operand => {
    const [operand, expected] = given.map((each) => writer.cast('trunc', each, type));
    if (update === 'load') return writer.assign(type, `load atomic ${type}, ${typed(address)} seq_cst, align ${bytes}`);
    if (update === 'compareExchange') {
      const pair = writer.assign(
        `{ ${type}, i1 }`,
        `cmpxchg ${typed(address)}, ${typed(expected)}, ${typed(operand)} seq_cst seq_cst`,
      );
      return writer.assign(type, `extractvalue ${typed(pair)}, 0`);
    }
    const name =
      update === 'exchange' ? 'xchg' : (update === 'min' || update === 'max') && !signed ? `u${update}` : update;
    return writer.assign(type, `atomicrmw ${name} ${typed(address)}, ${typed(operand)} seq_cst`);
  };

  const resultType = width === 1 ? type : vectorType(width, type);
  const old = writer.variable(resultType, zero(resultType));
  const addresses = access.addresses(index);
  if (width === 1) {
    writer.when(gang.own(guard), () =>
      writer.store(
        apply(
          addresses,
          operands.map((operand) => gang.own(operand)),
        ),
        old,
      ),
    );
  } else {
    const vectors = operands.map((operand) => gang.vector(operand));
    gang.eachLane((lane) => {
      const result = apply(
        writer.extract(addresses, lane),
        vectors.map((vector) => writer.extract(vector, lane)),
      );
      writer.store(writer.insert(writer.load(old), result, lane), old);
    }, access.maskFor(guard));
  }
  return writer.cast(signed ? 'sext' : 'zext', writer.load(old), scalarType(value.type));
}
