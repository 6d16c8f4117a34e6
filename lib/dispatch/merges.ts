/** The memory that each lane has to itself: setting it up, and merging it back. */
import type { Compilation } from '../compiler';
import { elementsPerWorker } from '../compiler/frame';
import type { Wrap } from '../compiler/sharing/chains';
import type { Merge } from '../compiler/sharing/merges';
import type { Memory } from '../compiler/world';
import { addon } from '../addon';
import type { TypedArray } from './intrinsics';
import { frame, type Shapes } from './shapes';
import { addTerms, MOST_TERMS, takeTerms } from './terms';
import { arrayFor, readElement, writeElement } from './transfers/buffers';
import type { Variant } from './variants';

/** Half the exact range is for what a sum starts with, and half for what one launch adds. */
export const HALF_EXACT = 2 ** 52;

export type Numeric = number & bigint;

const COMBINE: Record<string, (a: Numeric, b: Numeric) => number | bigint> = {
  add: (a, b) => a + b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  imul: Math.imul,
  min: Math.min,
  max: Math.max,
};

export const CUT: Record<Wrap, (value: Numeric) => number | bigint> = {
  i32: (value) => value | 0,
  u32: (value) => value >>> 0,
  i64: (value) => BigInt.asIntN(64, value),
  u64: (value) => BigInt.asUintN(64, value),
};

/** Kept between launches, as clearing is cheaper than making. */
const spare = new WeakMap<Memory, TypedArray>();

/** How many items a launch may run before a sum could round or overflow, or its terms fill their buffer. */
export function longestLaunch({ compilation: { merges }, preconditions }: Variant): number {
  const longest = ({ combination, mostStep = 0 }: Merge): number =>
    combination === 'terms' ? MOST_TERMS : Math.floor(HALF_EXACT / preconditions.read(mostStep));
  return Math.min(...merges.map(longest));
}

/** A change to a shared place. One with a position must wait for the bailed items before it. */
export interface Update {
  readonly position: number;
  /** For one that overwrites. */
  readonly target?: Memory;
  apply(): void;
}

export class LaneMemory {
  private readonly arrays = new Map<Memory, TypedArray>();
  private readonly lengths = new Map<Memory, number>();

  constructor(
    private readonly compilation: Pick<Compilation, 'laneMemories' | 'lanes' | 'merges'>,
    private readonly shapes: Shapes,
    private readonly threads: number,
    private readonly positions = { first: 0, count: 0 },
  ) {
    for (const memory of compilation.laneMemories) {
      if (memory.scope === 'launch') {
        const terms = takeTerms();
        this.arrays.set(memory, terms);
        frame[memory.addressSlot] = addon().addressOf(terms) - positions.first * terms.BYTES_PER_ELEMENT;
        continue;
      }
      const length = memory.capacity ?? frame[memory.lengthSlot];
      const size = threads * elementsPerWorker(length, compilation.lanes);
      const kept = spare.get(memory);
      const array = kept && kept.byteLength === size * memory.element.bytes ? kept : arrayFor(memory.element, size);
      this.arrays.set(memory, array);
      this.lengths.set(memory, length);
      frame[memory.addressSlot] = addon().addressOf(array);
      spare.delete(memory);
    }
    for (const { copy, identity, stamps } of compilation.merges) {
      const fill = (memory: Memory, value: number): unknown =>
        (this.arrays.get(memory) as BigInt64Array).fill(
          (memory.element.kind === 'bigint' ? BigInt(value) : value) as bigint,
        );
      if (identity !== 0) fill(copy, identity);
      if (stamps) fill(stamps, -1);
    }
  }

  views(): Iterable<TypedArray> {
    return this.arrays.values();
  }

  /** Gives the updates, in the order of their positions. */
  finish(): Update[] {
    for (const [memory, array] of this.arrays) if (memory.isTemporary) spare.set(memory, array);
    return this.compilation.merges
      .flatMap((merge) => {
        const update = this.updateFor(merge);
        return update ? { ...update, apply: () => (this.shapes.onHost(merge.target, true), update.apply()) } : [];
      })
      .sort((a, b) => a.position - b.position);
  }

  /** Every lane's value for one element. */
  private copiesOf(memory: Memory, index: number): Numeric[] {
    const { lanes } = this.compilation;
    const [array, stride] = [this.arrays.get(memory)!, elementsPerWorker(this.lengths.get(memory)!, lanes)];
    const values = [];
    for (let worker = 0; worker < this.threads; worker++) {
      for (let lane = 0; lane < lanes; lane++)
        values.push(readElement(array, memory.element, worker * stride + index * lanes + lane));
    }
    return values as Numeric[];
  }

  private updateFor(merge: Merge): Update | undefined {
    const { copy, target, index, combination, pick, stamps } = merge;
    const array = this.shapes.memories.get(target.addressSlot)!;
    const write = (at: number, value: number | bigint): void => writeElement(array, target.element, at, value);
    if (combination === 'terms') {
      const apply = (): void => {
        const old = array[index!] as number;
        const sum = addTerms(old, this.arrays.get(copy) as Float64Array, this.positions.count);
        if (!Object.is(sum, old)) write(index!, sum);
      };
      return { position: -1, apply };
    }
    if (combination === 'last') {
      const positions = this.copiesOf(stamps!, 0);
      const position = positions.reduce((a, b) => (a > b ? a : b));
      return position < 0
        ? undefined
        : { position, target, apply: () => write(index!, this.copiesOf(copy, 0)[positions.indexOf(position)]) };
    }
    if (pick) {
      let best = this.copiesOf(copy, 0).reduce((a, b) => ((pick.greater ? b > a : b < a) ? b : a)) as number;
      const zeros = stamps && best === 0 ? this.copiesOf(stamps, 0).filter((stamp) => stamp >= 0) : [];
      const winner = zeros.reduce((a, b) => ((pick.takesTies ? b > a : b < a) ? b : a), zeros[0] ?? -2);
      if (winner >= 0) best = winner % 2 ? -0 : 0;
      const apply = (): void => {
        const old = array[index!] as number;
        if ((pick.greater ? best > old : best < old) || (pick.takesTies && best === old)) write(index!, best);
      };
      return { position: -1, apply };
    }
    return { position: -1, apply: () => this.combineInto(array, merge) };
  }

  /** A histogram has many bins, so this makes nothing for each of them. */
  private combineInto(array: TypedArray, { copy, target, index, combination, identity, wrap }: Merge): void {
    const { lanes } = this.compilation;
    const [copies, length, combine] = [this.arrays.get(copy)!, this.lengths.get(copy)!, COMBINE[combination]];
    const stride = elementsPerWorker(length, lanes);
    const neutral = copy.element.kind === 'bigint' ? BigInt(identity) : identity;
    for (let k = 0; k < length; k++) {
      let total = readElement(array, target.element, index ?? k) as Numeric;
      let isTouched = false;
      for (let worker = 0; worker < this.threads; worker++) {
        for (let at = worker * stride + k * lanes, end = at + lanes; at < end; at++) {
          const part = readElement(copies, copy.element, at) as Numeric;
          if (Object.is(part, neutral)) continue;
          total = combine(total, part) as Numeric;
          isTouched = true;
        }
      }
      // In shared memory, the other bins may be another thread's.
      if (isTouched) writeElement(array, target.element, index ?? k, wrap ? CUT[wrap](total) : total);
    }
  }
}
