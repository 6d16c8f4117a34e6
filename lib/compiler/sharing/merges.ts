import type { Bound } from '../ranges/bounds';
import type { Memory } from '../world';
import type { Combination, Pick, Wrap } from './chains';

/** A sum of wide BigInts counts its steps in these units, which makes 2^53 of them the limit, as it is for doubles. */
export const WIDE_UNIT = 2n ** 74n;

/** Each takes a buffer of its own. */
export const MOST_SUMS_OF_TERMS = 8;

/** The tags of a storage whose every value must be of one kind, which the kernel then never changes. */
export interface Steady {
  readonly tags: Memory;
  readonly tag: number;
}

/** How the lanes' own copies of a shared place are put back into it, after a launch. */
export interface Merge {
  readonly copy: Memory;
  readonly target: Memory;
  /** The one element of the target that the copy stands for. Otherwise it stands for them all. */
  readonly index: number | undefined;
  /** `last` keeps the value of the highest item that stored one. `terms` adds what each item left, in order. */
  readonly combination: Combination | 'last' | 'terms';
  /** What each copy starts as. */
  readonly identity: number;
  /** What the kernel cuts the target to, which it must start within. */
  readonly wrap?: Wrap;
  readonly pick?: Pick;
  /**
   * For `last`, the position of each lane's value, or -1. For `pick`, twice the position of the zero that wins a tie,
   * plus one if that is -0.
   */
  readonly stamps?: Memory;
  /** For a sum in doubles or wide BigInts: the most that one item adds. The target must be whole, and stay exact. */
  readonly mostStep?: Bound;
}
