import type { Bound } from '../ranges/bounds';
import type { Memory } from '../world';
import type { Combination, Pick } from './chains';

/** How the lanes' own copies of a shared place are put back into it, after a launch. */
export interface Merge {
  readonly copy: Memory;
  readonly target: Memory;
  /** The one element of the target that the copy stands for. Otherwise it stands for them all. */
  readonly index: number | undefined;
  /** `last` keeps the value of the highest item that stored one. */
  readonly combination: Combination | 'last';
  /** What each copy starts as. */
  readonly identity: number;
  /** A float target that the kernel cuts to 32 bits, which must start within them. */
  readonly wrap?: 'i32' | 'u32';
  readonly pick?: Pick;
  /**
   * For `last`, the position of each lane's value, or -1. For `pick`, twice the position of the zero that wins a tie,
   * plus one if that is -0.
   */
  readonly stamps?: Memory;
  /** For a sum in doubles: the most that one item adds. The target must be whole, and stay below 2^53. */
  readonly mostStep?: Bound;
}
