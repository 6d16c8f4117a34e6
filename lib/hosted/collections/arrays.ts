/** The methods that only plain arrays have, or have in a way of their own. */
import type { List } from '../primitives';
import type { Callback, Library } from './library';

export function push(this: Library, array: List, ...values: unknown[]): number {
  this.times(values.length, (k) => this.append(array, this.element(values, k)));
  return array.length;
}

export function pop(this: Library, array: List): unknown {
  const { length } = array;
  if (length === 0) return undefined;
  const last = array[length - 1];
  this.shorten(array, length - 1);
  return last;
}

export function shift(this: Library, array: List): unknown {
  const { length } = array;
  if (length === 0) return undefined;
  const first = array[0];
  this.times(length - 1, (k) => this.moveElement(array, k, k + 1));
  this.shorten(array, length - 1);
  return first;
}

export function unshift(this: Library, array: List, ...values: unknown[]): number {
  const { length } = array;
  this.times(values.length, (k) => this.append(array, this.element(values, k)));
  this.times(length, (k) => this.moveElement(array, length - 1 - k + values.length, length - 1 - k));
  this.times(values.length, (k) => this.setElement(array, k, this.element(values, k)));
  return array.length;
}

export function fill(this: Library, array: List, value: unknown, start: unknown, end: unknown): List {
  const from = this.startPosition(start, array.length);
  this.times(this.endPosition(end, array.length) - from, (k) => this.setElement(array, from + k, value));
  return array;
}

export function concat(this: Library, array: List, ...others: unknown[]): List {
  const eachPart = (use: (part: List) => void): void => {
    const visit = (item: unknown): void => {
      const isObject = typeof item === 'object' && item !== null;
      if (isObject && this.wellKnown(item, 'isConcatSpreadable') !== undefined)
        this.refuse('is given an object with `Symbol.isConcatSpreadable`');
      use(this.formOf(item) === 'Array' ? (item as List) : [item]);
    };
    visit(array);
    this.times(others.length, (k) => this.byKind(others[k], visit));
  };
  let [length, at] = [0, 0];
  eachPart((part) => void (length += part.length));
  const whole = this.sameKind(array, length);
  eachPart((part) => {
    this.copyPart(whole, at, part, 0, part.length);
    at += part.length;
  });
  return whole;
}

/** The comparator sees neither holes nor `undefined`, and the array does not change until it has finished. */
export function sort(this: Library, array: List, compare: Callback | undefined): List {
  if (compare !== undefined) this.expectFunction(compare);
  const { length } = array;
  const work = this.list();
  let undefineds = 0;
  for (let k = 0; k < length; k++) {
    if (this.isHole(array, k)) continue;
    this.byKind(this.element(array, k), (value) => {
      if (value === undefined) undefineds++;
      else this.append(work, value);
    });
  }
  // Text is in a consistent order, so any variant gives the same result.
  const fewestForRuns = compare === undefined ? 0 : this.sortVariant('Array');
  this.timSort(work, length, fewestForRuns, (a, b) =>
    compare === undefined ? `${a}` < `${b}` : +(this.callWith(compare, undefined, a, b) as number) < 0,
  );
  this.expectLength(array, length);
  for (let k = 0; k < work.length; k++) this.setElement(array, k, this.element(work, k));
  this.times(undefineds, (k) => this.setElement(array, work.length + k, undefined));
  if (this.mayHaveHoles(array)) for (let k = work.length + undefineds; k < length; k++) this.erase(array, k);
  return array;
}
