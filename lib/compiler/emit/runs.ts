/** Reads a short run of elements for each lane, and turns the runs into a vector for each element. */
import { upTo } from '../up-to';
import { plainLoop } from './hints';
import { constant, elementOf, undefinedOf, vectorType, widthOf, type Operand, type Writer } from './writer';

/** The vectors end to end. Their number is a power of two. */
export function concatenate(writer: Writer, vectors: readonly Operand[]): Operand {
  if (vectors.length === 1) return vectors[0];
  const half = vectors.length / 2;
  const [low, high] = [vectors.slice(0, half), vectors.slice(half)].map((part) => concatenate(writer, part));
  return writer.shuffle(low, high, upTo(2 * widthOf(low.type)!));
}

/** A vector in parts of this width. */
export function slices(writer: Writer, vector: Operand, width: number): Operand[] {
  const count = widthOf(vector.type)! / width;
  const slice = (k: number): Operand =>
    writer.shuffle(
      vector,
      undefinedOf(vector.type),
      upTo(width).map((lane) => k * width + lane),
    );
  return count === 1 ? [vector] : upTo(count).map(slice);
}

/**
 * From the lanes' runs, laid end to end in as many vectors as a run has words, to a vector for each word. Each stage
 * parts the even words from the odd, which takes one instruction for each register.
 */
export function transpose(writer: Writer, vectors: readonly Operand[]): Operand[] {
  const lanes = upTo(widthOf(vectors[0].type)!);
  let parted = [...vectors];
  for (let stage = 1; stage < vectors.length; stage *= 2) {
    const half = (odd: number): Operand[] => {
      const picks = lanes.map((lane) => 2 * lane + odd);
      return upTo(vectors.length / 2).map((k) => writer.shuffle(parted[2 * k], parted[2 * k + 1], picks));
    };
    parted = [...half(0), ...half(1)];
  }
  return parted;
}

/** Takes a run of words from each address, and gives them as `transpose` wants them. */
export function readRuns(
  writer: Writer,
  addresses: readonly Operand[],
  { word, words }: { word: string; words: number },
  read: (address: Operand, type: string) => Operand,
): Operand[] {
  const type = vectorType(addresses.length, word);
  if (words === 1)
    return [addresses.reduce((all, address, lane) => writer.insert(all, read(address, word), lane), undefinedOf(type))];
  const runs = addresses.map((address) => read(address, vectorType(words, word)));
  const each = addresses.length / words;
  if (each < 1) return runs.flatMap((run) => slices(writer, run, addresses.length));
  return upTo(words).map((k) => concatenate(writer, runs.slice(k * each, (k + 1) * each)));
}

/** Copies the lanes' runs to the stack an element at a time, with zeros for what lies outside the array. */
export function copyRunsSafely(
  writer: Writer,
  starts: Operand,
  { length, limit, type }: { length: number; limit: Operand; type: string },
  read: (index: Operand) => Operand,
): Operand {
  const count = widthOf(starts.type)! * length;
  const copy = writer.reinterpret(writer.variable(`[${count} x ${type}]`), `${type}*`);
  const listed = writer.reinterpret(writer.variable(starts.type, starts), `${elementOf(starts.type)}*`);
  const cursor = writer.variable(limit.type, constant(limit.type, 0));
  const copyOne = (): void => {
    const at = writer.load(cursor);
    const start = writer.load(writer.offset(listed, writer.binary('udiv', at, length)));
    const [index, to] = [writer.binary('add', start, writer.binary('urem', at, length)), writer.offset(copy, at)];
    writer.store(constant(type, 0), to);
    writer.when(writer.compare('icmp ult', index, limit), () => writer.store(read(index), to));
    writer.store(writer.binary('add', at, 1), cursor);
  };
  writer.repeat('copy', () => writer.compare('icmp ult', writer.load(cursor), count), copyOne, plainLoop(writer));
  return copy;
}
