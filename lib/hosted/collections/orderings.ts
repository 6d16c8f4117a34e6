/** The sorts of typed arrays. */
import type { List } from '../primitives';
import type { Callback, Library, Precedes } from './library';

/** Shell's sort, in place. Equal elements cannot be told apart, so any algorithm gives V8's result. */
export function sortNumerically(this: Library, array: List<number>): void {
  const precedes = (a: number, b: number): boolean =>
    a < b || (b !== b && a === a) || (a === 0 && b === 0 && 1 / a < 1 / b);
  const length = this.sizeOfList(array);
  // Hibbard's gaps. Counting the passes lets the range analysis see that they end.
  for (let pass = Math.max(28 - Math.clz32(length), 1); pass > 0; pass--) {
    const gap = Math.max((1 << pass) - 1, 1);
    for (let next = gap; next < length; next++) {
      const value = this.element(array, next);
      let k = next;
      for (; k >= gap && precedes(value, this.element(array, k - gap)); k -= gap)
        array[k] = this.element(array, k - gap);
      array[k] = value;
    }
  }
}

/**
 * V8 sorts a typed array with a comparator by halving it recursively. This makes the same merges in the same order, so
 * that a comparator that is inconsistent, or has effects, gives the same result.
 */
export function sortByHalving(this: Library, work: List, spare: List, follows: Precedes): void {
  for (let end = 2; end <= work.length; end++) {
    for (let middle = end - 1; middle > 0;) {
      // Finds the part that is halved at `middle`. Its turn has come if it ends here.
      let [start, stop] = [0, work.length];
      for (let half = stop >> 1; half !== middle; half = (start + stop) >> 1) {
        if (middle < half) stop = half;
        else start = half;
      }
      if (stop !== end) break;
      this.copyPart(spare, start, work, start, middle - start);
      for (let to = start, left = start, right = middle; left < middle; to++) {
        const takesRight = right < end && follows(this.element(spare, left), this.element(work, right));
        this.setElement(work, to, takesRight ? this.element(work, right++) : this.element(spare, left++));
      }
      middle = start;
    }
  }
}

export function sortTyped(this: Library, array: List<number>, compare: Callback | undefined): List {
  if (compare === undefined) {
    this.sortNumerically(array);
    return array;
  }
  this.expectFunction(compare);
  this.sortVariant('TypedArray');
  const length = this.sizeOfList(array);
  const work = this.list();
  const spare = this.list();
  for (let k = 0; k < length; k++) {
    this.append(work, this.element(array, k));
    this.append(spare, this.element(array, k));
  }
  this.sortByHalving(work, spare, (a, b) => +(this.callWith(compare, undefined, a, b) as number) > 0);
  this.copyPart(array, 0, work, 0, length);
  return array;
}
