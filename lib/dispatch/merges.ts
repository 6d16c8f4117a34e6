/** The memory that each lane has to itself: setting it up, checking what it assumes, and merging it back. */
import type { Compilation } from '../compiler';
import { elementsPerWorker } from '../compiler/frame';
import type { Wrap } from '../compiler/sharing/chains';
import { WIDE_UNIT, type Merge, type Steady } from '../compiler/sharing/merges';
import type { Memory } from '../compiler/world';
import { addon } from '../addon';
import type { TypedArray } from './intrinsics';
import { frame, type Shapes } from './shapes';
import { inBatches, someInBatches, type Steps } from './steps';
import { arrayFor, readElement, writeElement } from './transfers/buffers';
import type { Variant } from './variants';

/** Half the exact range is for what a sum starts with, and half for what one launch adds. */
const HALF_EXACT = 2 ** 52;
const HALF_WIDE = BigInt(HALF_EXACT) * WIDE_UNIT;
/** The bitmap for a check of distinct indices may have this many bits. */
const WIDEST_SPREAD = 2 ** 30;
const INDICES_PER_BATCH = 2 ** 15;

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

const CUT: Record<Wrap, (value: Numeric) => number | bigint> = {
  i32: (value) => value | 0,
  u32: (value) => value >>> 0,
  i64: (value) => BigInt.asIntN(64, value),
  u64: (value) => BigInt.asUintN(64, value),
};

/** Kept between launches, as clearing is cheaper than making. */
const spare = new WeakMap<Memory, TypedArray>();

function* startsWell({ target, index, wrap, mostStep, pick }: Merge, shapes: Shapes): Steps<boolean> {
  const { element } = target;
  const holdsMore = element.kind === 'float' || element.bytes === 16;
  if (!holdsMore || (!wrap && mostStep === undefined && !pick?.takesNaN)) return true;
  const array = shapes.onHost(target, false);
  const suits = (value: Numeric): boolean => {
    if (pick) return !Number.isNaN(value);
    if (wrap) return Object.is(value, CUT[wrap](value));
    if (element.kind === 'bigint') return -HALF_WIDE < value && value < HALF_WIDE;
    return Object.is(value, Math.trunc(value) + 0) && Math.abs(value) <= HALF_EXACT;
  };
  const [first, count] = index === undefined ? [0, frame[target.lengthSlot]] : [index, 1];
  return !(yield* someInBatches(count, (k) => !suits(readElement(array, element, first + k) as Numeric)));
}

function* isSteady({ tags, tag }: Steady, shapes: Shapes): Steps<boolean> {
  const array = shapes.memories.get(tags.addressSlot)!;
  return !(yield* someInBatches(frame[tags.lengthSlot], (k) => array[k] !== tag));
}

function* neverFall(array: ArrayLike<number>, lo: number, hi: number): Steps<boolean> {
  let falls = 0;
  const compare = (from: number, to: number): void => {
    for (let k = lo + from; k < lo + to; k++) if (array[k] > array[k + 1]) falls++;
  };
  yield* inBatches(hi - lo, compare, INDICES_PER_BATCH);
  return falls === 0;
}

function* areDistinct(array: ArrayLike<number>, lo: number, hi: number, step: number): Steps<boolean> {
  if (lo > hi) return true;
  const count = Math.floor((hi - lo) / step) + 1;
  const ends = Float64Array.of(array[lo], array[lo]);
  const widen = (from: number, to: number): void => {
    let [least, most] = ends;
    for (let k = lo + from * step, end = lo + to * step; k < end; k += step) {
      if (array[k] < least) least = array[k];
      if (array[k] > most) most = array[k];
    }
    ends.set([least, most]);
  };
  yield* inBatches(count, widen, INDICES_PER_BATCH);
  if (!(ends[1] - ends[0] < WIDEST_SPREAD)) return false;
  const seen = new Int32Array(((ends[1] - ends[0]) >> 5) + 1);
  let repeats = 0;
  const mark = (from: number, to: number): void => {
    const least = ends[0];
    for (let k = lo + from * step, end = lo + to * step; k < end && repeats === 0; k += step) {
      const bit = array[k] - least;
      if (seen[bit >> 5] & (1 << bit)) repeats++;
      seen[bit >> 5] |= 1 << bit;
    }
  };
  yield* inBatches(count, mark, INDICES_PER_BATCH);
  return repeats === 0;
}

/** Whether the contents of the arrays are as the kernel trusts them to be. */
export function* contentsSuit({ compilation, preconditions }: Variant, shapes: Shapes): Steps<boolean> {
  // The bounds are read before any break, in which the variant may admit another call.
  const distinct = compilation.distinct.map(({ array, lo, hi, step, mustRise }) => {
    const [from, to, by] = [lo, hi, step].map((bound) => preconditions.read(bound));
    const first = from + Math.max(0, Math.ceil(-from / Math.abs(by))) * Math.abs(by);
    const indices = shapes.onHost(array, false) as ArrayLike<number>;
    const last = Math.min(to, frame[array.lengthSlot] - 1);
    return mustRise ? neverFall(indices, first, last) : areDistinct(indices, first, last, Math.abs(by));
  });
  for (const each of compilation.steady) if (!(yield* isSteady(each, shapes))) return false;
  for (const merge of compilation.merges) if (!(yield* startsWell(merge, shapes))) return false;
  for (const check of distinct) if (!(yield* check)) return false;
  return true;
}

/** How many items a launch may run before a sum could round or overflow. */
export function longestLaunch({ compilation: { merges }, preconditions }: Variant): number {
  return Math.min(...merges.map(({ mostStep = 0 }) => Math.floor(HALF_EXACT / preconditions.read(mostStep))));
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
  ) {
    for (const memory of compilation.laneMemories) {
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
