/** How far apart two indices of a narrowed kernel are, and how far one moves in each round of a loop. */
import { bitsOf, isFixedIn, isInteger, type Loop, type Value } from '../ir/ir';

const MOST_STEPS = 64;

/** A sum of multiples of values, and a constant. It equals the index but for multiples of 2^32, or 2^64 in an i64. */
interface Sum {
  readonly terms: Map<Value, bigint>;
  constant: bigint;
}

const wholeOf = ({ detail }: Value): bigint | undefined => detail.constant as bigint | undefined;

function sumOf(index: Value): Sum {
  const sum: Sum = { terms: new Map(), constant: 0n };
  let steps = 0;
  function add(value: Value, factor: bigint): void {
    const { op, type, args, detail } = value;
    const [a, b] = args;
    // A narrower type that has wrapped is off by more than the index's own type hides.
    const keepsBits = bitsOf(type) >= bitsOf(index.type);
    const isPlain = (keepsBits || detail.exact === true) && ++steps <= MOST_STEPS;
    if (op === 'constant') sum.constant += factor * wholeOf(value)!;
    else if ((op === 'convert' || (op === 'wrap' && keepsBits)) && isInteger(a.type)) add(a, factor);
    else if (isPlain && (op === 'add' || op === 'sub'))
      args.forEach((arg, k) => add(arg, k === 1 && op === 'sub' ? -factor : factor));
    else if (isPlain && op === 'mul' && b.op === 'constant') add(a, factor * wholeOf(b)!);
    else if (isPlain && op === 'mul' && a.op === 'constant') add(b, factor * wholeOf(a)!);
    else sum.terms.set(value, (sum.terms.get(value) ?? 0n) + factor);
  }
  add(index, 1n);
  return sum;
}

/** Indices with the same base are as far apart as their offsets, wherever both are within an array. */
export interface Placed {
  readonly base: string;
  readonly offset: number;
}

export function placeOfIndex(index: Value): Placed {
  const { terms, constant } = sumOf(index);
  const parts = [...terms].map(([{ id }, factor]) => `${factor}v${id}`).sort();
  // Offsets are taken to the nearest multiple of 2^30, so that no two of one base differ by a wrap.
  const offset = BigInt.asIntN(30, constant);
  return { base: `${index.type} ${parts.join()} ${constant - offset}`, offset: Number(offset) };
}

/** What a carried value gains in each round, if that is a constant. */
export function stepOfCarried(loop: Loop, carried: Value): number | undefined {
  const next = loop.next[loop.carried.indexOf(carried)];
  if (!next || !isInteger(next.type)) return undefined;
  const { terms, constant } = sumOf(next);
  return terms.size === 1 && terms.get(carried) === 1n ? Number(constant) : undefined;
}

/** The elements by which an index moves in each round, or NaN. */
export function stepOfIndex(loop: Loop, index: Value): number {
  const stepOf = (term: Value): number => (isFixedIn(loop, term) ? 0 : (stepOfCarried(loop, term) ?? NaN));
  return [...sumOf(index).terms].reduce((total, [term, factor]) => total + Number(factor) * stepOf(term), 0);
}
