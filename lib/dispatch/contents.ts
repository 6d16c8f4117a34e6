/** Checks, before each launch, what a kernel assumes of the contents of its arrays. */
import { WIDE_UNIT, type Merge, type Steady } from '../compiler/sharing/merges';
import { CUT, HALF_EXACT, type Numeric } from './merges';
import { frame, type Shapes } from './shapes';
import { inBatches, someInBatches, type Steps } from './steps';
import { readElement } from './transfers/buffers';
import type { Variant } from './variants';

const HALF_WIDE = BigInt(HALF_EXACT) * WIDE_UNIT;
/** The bitmap for a check of distinct indices may have this many bits. */
const WIDEST_SPREAD = 2 ** 30;
const INDICES_PER_BATCH = 2 ** 15;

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

function neverFall(array: ArrayLike<number>, from: number, to: number): boolean {
  for (let k = from; k < to; k++) if (!(array[k] <= array[k + 1])) return false;
  return true;
}

function allFit(array: ArrayLike<number>, from: number, to: number, most: number): boolean {
  for (let k = from; k < to; k++) if (!(array[k] >= 0 && array[k] <= most)) return false;
  return true;
}

function* holdsInBatches(first: number, end: number, test: (from: number, to: number) => boolean): Steps<boolean> {
  let holds = true;
  const each = (from: number, to: number): void => void (holds &&= test(first + from, first + to));
  yield* inBatches(end - first, each, INDICES_PER_BATCH);
  return holds;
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
  const checks = compilation.indexChecks.map(({ array, lo, hi, step, must, most = 0 }) => {
    const [least, end, by, greatest] = [lo, hi, step, most].map((bound) => preconditions.read(bound));
    const first = least + Math.max(0, Math.ceil(-least / Math.abs(by))) * Math.abs(by);
    const indices = shapes.onHost(array, false) as ArrayLike<number>;
    const last = Math.min(end, frame[array.lengthSlot] - 1);
    if (must === 'differ') return areDistinct(indices, first, last, Math.abs(by));
    if (must === 'rise') return holdsInBatches(first, last, (from, to) => neverFall(indices, from, to));
    return holdsInBatches(first, Math.floor(last) + 1, (from, to) => allFit(indices, from, to, greatest));
  });
  for (const each of compilation.steady) if (!(yield* isSteady(each, shapes))) return false;
  for (const merge of compilation.merges) if (!(yield* startsWell(merge, shapes))) return false;
  for (const check of checks) if (!(yield* check)) return false;
  return true;
}
