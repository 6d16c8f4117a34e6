/** The terms of a float sum. Items work them out side by side, and this thread adds them in the loop's order. */
import { MOST_SUMS_OF_TERMS } from '../compiler/sharing/merges';

/** The most items of one launch. */
export const MOST_TERMS = 2 ** 19;

/** The first touch of a new buffer would cost more than the additions. */
const spare: Float64Array[] = [];

export const takeTerms = (): Float64Array => spare.pop() ?? new Float64Array(MOST_TERMS);

/** Gives the buffer back. */
export function addTerms(start: number, terms: Float64Array, count: number): number {
  let sum = start;
  for (let k = 0; k < count; k++) sum += terms[k];
  if (spare.length < MOST_SUMS_OF_TERMS) spare.push(terms);
  return sum;
}
