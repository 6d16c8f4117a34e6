/** Looks elements up in a table of four registers, with AVX-512's permutations. */
import { TABLE_BYTES } from '../passes/lanes';
import { upTo } from '../up-to';
import { concatenate, slices } from './runs';
import { constants, elementOf, vectorType, widthOf, zero, type Operand, type Writer } from './writer';

const REGISTER_BYTES = TABLE_BYTES / 4;
const SUFFIXES: Record<number, string> = { 1: 'qi', 2: 'hi', 4: 'd', 8: 'q' };

export interface Table {
  readonly bytes: number;
  /** As an i64. */
  readonly length: Operand;
  /** Reads the elements from `first` on that the mask allows, as a vector of this type. */
  read(first: number, type: string, mask: Operand): Operand;
}

/** Gives integers of the elements' size. Each permutation covers half of the table, and the index's top bit picks the half. */
export function lookUp(writer: Writer, { bytes, length, read }: Table, indices: Operand): Operand {
  const [count, width] = [REGISTER_BYTES / bytes, widthOf(indices.type)!];
  const type = vectorType(count, `i${8 * bytes}`);
  const name = `@llvm.x86.avx512.vpermi2var.${SUFFIXES[bytes]}.512`;
  writer.define(`declare ${type} ${name}(${type}, ${type}, ${type})`);

  const quarters = upTo(4).map((k) => {
    const places = upTo(count).map((place) => k * count + place);
    const isThere = (): Operand => writer.compare('icmp slt', constants('i64', places), writer.splat(length, count));
    return read(k * count, type, writer.onEntry(isThere));
  });
  const isWider = 8 * bytes > Number(elementOf(indices.type).slice(1));
  const sized = writer.cast(isWider ? 'zext' : 'trunc', indices, `i${8 * bytes}`);
  const padded = concatenate(writer, [sized, ...upTo(Math.ceil(count / width) - 1).map(() => zero(sized.type))]);
  const found = slices(writer, padded, count).map((picks) => {
    const [low, high] = [0, 2].map((k) => writer.call(name, type, [quarters[k], picks, quarters[k + 1]]));
    return writer.select(writer.compare('icmp eq', writer.binary('and', picks, 2 * count), 0), low, high);
  });
  return slices(writer, concatenate(writer, found), width)[0];
}
