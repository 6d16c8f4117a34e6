/** The memory that each lane has to itself: setting it up, checking what it assumes, and merging it back. */
import type { Compilation } from '../compiler';
import { elementsPerWorker } from '../compiler/frame';
import type { Merge } from '../compiler/sharing/merges';
import type { Memory } from '../compiler/world';
import { addon } from '../addon';
import type { TypedArray } from './intrinsics';
import { frame, type Shapes } from './shapes';
import { arrayFor, readElement, writeElement } from './transfers/buffers';

/** Half the exact range is for what a sum starts with, and half for what one launch adds. */
const HALF_EXACT = 2 ** 52;
/** The bitmap for a check of distinct indices may have this many bits. */
const WIDEST_SPREAD = 2 ** 30;

type Numeric = number & bigint;

const COMBINE: Record<string, (a: Numeric, b: Numeric) => number | bigint> = {
  add: (a, b) => a + b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  imul: Math.imul,
  min: Math.min,
  max: Math.max,
};

/** Kept between launches, as clearing is cheaper than making. */
const spare = new WeakMap<Memory, TypedArray>();

function startsWell({ target, index, wrap, mostStep, pick }: Merge, shapes: Shapes): boolean {
  const isFloat = target.element.kind === 'float';
  if (!isFloat || (!wrap && mostStep === undefined && !pick?.takesNaN)) return true;
  const array = shapes.memories.get(target.addressSlot) as Float64Array;
  const suits = (value: number): boolean => {
    if (pick) return !Number.isNaN(value);
    return (
      Object.is(value, wrap === 'i32' ? value | 0 : wrap === 'u32' ? value >>> 0 : Math.trunc(value) + 0) &&
      Math.abs(value) <= HALF_EXACT
    );
  };
  for (let k = index ?? 0; k < (index === undefined ? frame[target.lengthSlot] : index + 1); k++)
    if (!suits(array[k])) return false;
  return true;
}

function areDistinct(array: TypedArray, lo: number, hi: number, step: number): boolean {
  let [least, most] = [Infinity, -Infinity];
  for (let k = lo; k <= hi; k += step)
    [least, most] = [Math.min(least, array[k] as number), Math.max(most, array[k] as number)];
  if (!(most - least < WIDEST_SPREAD)) return lo > hi;
  const seen = new Int32Array(((most - least) >> 5) + 1);
  for (let k = lo; k <= hi; k += step) {
    const bit = (array[k] as number) - least;
    if (seen[bit >> 5] & (1 << bit)) return false;
    seen[bit >> 5] |= 1 << bit;
  }
  return true;
}

/** Whether the contents of the arrays are as the kernel trusts them to be. */
export function contentsSuit({ merges, distinct, preconditions }: Compilation, shapes: Shapes): boolean {
  return (
    merges.every((merge) => startsWell(merge, shapes)) &&
    distinct.every(({ array, lo, hi, step }) => {
      const [from, to, by] = [lo, hi, step].map((bound) => preconditions.read(bound));
      const first = from + Math.max(0, Math.ceil(-from / Math.abs(by))) * Math.abs(by);
      return areDistinct(
        shapes.memories.get(array.addressSlot)!,
        first,
        Math.min(to, frame[array.lengthSlot] - 1),
        Math.abs(by),
      );
    })
  );
}

/** How many items a launch may run before a sum could round. */
export function longestLaunch({ merges, preconditions }: Compilation): number {
  return Math.min(...merges.map(({ mostStep = 0 }) => Math.floor(HALF_EXACT / preconditions.read(mostStep))));
}

/** A change to a shared place. One with a position must wait for the bailed items before it. */
export interface Update {
  readonly position: number;
  apply(): void;
}

export class LaneMemory {
  private readonly arrays = new Map<Memory, TypedArray>();
  private readonly lengths = new Map<Memory, number>();

  constructor(
    private readonly compilation: Compilation,
    private readonly shapes: Shapes,
    private readonly threads: number,
  ) {
    for (const memory of compilation.laneMemories) {
      const length = memory.capacity ?? frame[memory.lengthSlot];
      const size = threads * elementsPerWorker(length, compilation.lanes);
      const kept = spare.get(memory);
      const array = kept && kept.byteLength === size * memory.element.bytes ? kept : arrayFor(memory.element, size);
      this.arrays.set(memory, array);
      this.lengths.set(memory, length);
      frame[memory.addressSlot] = addon().addressOf(array);
      if (memory.isTemporary) spare.set(memory, array);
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

  /** In the order of their positions. */
  updates(): Update[] {
    return this.compilation.merges
      .flatMap((merge) => this.updateFor(merge) ?? [])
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
    const { copy, target, index, combination, pick, stamps, wrap } = merge;
    const array = this.shapes.memories.get(target.addressSlot)!;
    const write = (at: number, value: number | bigint): void => writeElement(array, target.element, at, value);
    if (combination === 'last') {
      const positions = this.copiesOf(stamps!, 0);
      const position = positions.reduce((a, b) => (a > b ? a : b));
      return position < 0
        ? undefined
        : { position, apply: () => write(index!, this.copiesOf(copy, 0)[positions.indexOf(position)]) };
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
    const combine = COMBINE[combination];
    const apply = (): void => {
      for (let k = 0; k < this.lengths.get(copy)!; k++) {
        const total = this.copiesOf(copy, k).reduce(
          (a, b) => combine(a, b) as Numeric,
          readElement(array, target.element, index ?? k) as Numeric,
        );
        write(index ?? k, wrap === 'i32' ? total | 0 : wrap === 'u32' ? total >>> 0 : total);
      }
    };
    return { position: -1, apply };
  }
}
