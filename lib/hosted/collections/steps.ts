/** The steps that several methods share. */
import type { List } from '../primitives';
import type { Callback, Library } from './library';

export function expectFunction(this: Library, value: unknown): void {
  if (typeof value !== 'function') this.fail(value);
}

/** A typed array's true length, whatever its `length` says. One that is detached is an error. */
export function sizeOfList(this: Library, array: List): number {
  return this.formOf(array) === 'Array' ? array.length : this.validatedLength(array);
}

/** A position from 0 to `length`. */
export function clampedPosition(this: Library, given: unknown, length: number): number {
  return Math.min(Math.max(this.toInteger(given), 0), length);
}

/** The same, but a negative position counts from the end. */
export function startPosition(this: Library, given: unknown, length: number): number {
  const position = this.toInteger(given);
  return position < 0 ? Math.max(length + position, 0) : Math.min(position, length);
}

export function endPosition(this: Library, given: unknown, length: number): number {
  return given === undefined ? length : this.startPosition(given, length);
}

/** For an index that was within the array before a callback had the chance to shorten it. */
export function stillHas(this: Library, array: List, k: number): boolean {
  return this.formOf(array) !== 'Array' || k in array;
}

/** The index must be within the array. */
export function isHole(this: Library, array: List, k: number): boolean {
  return this.mayHaveHoles(array) && !(k in array);
}

/** Both indices must be within the array. A hole moves too. */
export function moveElement(this: Library, array: List, to: number, from: number): void {
  if (this.isHole(array, from)) this.erase(array, to);
  else this.setElement(array, to, this.element(array, from));
}

/** The part must lie within both arrays, and the target must have holes there if the source may. */
export function copyPart(this: Library, target: List, to: number, source: List, from: number, count: number): void {
  this.times(count, (k) => {
    if (!this.isHole(source, from + k)) this.setElement(target, to + k, this.element(source, from + k));
  });
}

/** Calls `use` with the callback's result, the element and its index. Skips holes. */
export function visitElements(
  this: Library,
  array: List,
  callback: Callback,
  receiver: unknown,
  use: (result: unknown, value: unknown, k: number) => void,
): void {
  this.times(this.sizeOfList(array), (k) => {
    if (!this.stillHas(array, k)) return;
    const value = this.element(array, k);
    use(this.callWith(callback, receiver, value, k, array), value, k);
  });
}

/** Whether the callback's result has this truth for any element. Skips holes. */
export function anyElementGives(
  this: Library,
  truth: boolean,
  array: List,
  callback: Callback,
  receiver: unknown,
): boolean {
  this.expectFunction(callback);
  for (let k = 0, length = this.sizeOfList(array); k < length; k++) {
    if (!this.stillHas(array, k)) continue;
    if (!this.callWith(callback, receiver, this.element(array, k), k, array) !== truth) return true;
  }
  return false;
}

/** The first element that passes, from either end. A hole is tested as `undefined`. */
export function findElement(
  this: Library,
  part: 'value' | 'index',
  backwards: boolean,
  array: List,
  callback: Callback,
  receiver: unknown,
): unknown {
  this.expectFunction(callback);
  for (let round = 0, length = this.sizeOfList(array); round < length; round++) {
    const k = backwards ? length - 1 - round : round;
    const value = array[k];
    if (this.callWith(callback, receiver, value, k, array)) return part === 'value' ? value : k;
  }
  return part === 'value' ? undefined : -1;
}

/** `initial` is empty if none was given. */
export function foldElements(
  this: Library,
  backwards: boolean,
  array: List,
  callback: Callback,
  initial: unknown[],
): unknown {
  this.expectFunction(callback);
  const length = this.sizeOfList(array);
  const indexIn = (round: number): number => (backwards ? length - 1 - round : round);
  let [total, used] = [initial[0], 0];
  if (initial.length === 0) {
    if (this.mayHaveHoles(array)) while (used < length && !(indexIn(used) in array)) used++;
    if (used === length) this.fail();
    total = this.element(array, indexIn(used++));
  }
  this.times(length - used, (round) => {
    const k = indexIn(used + round);
    if (this.stillHas(array, k)) total = this.callWith(callback, undefined, total, this.element(array, k), k, array);
  });
  return total;
}

/** What `from` makes of `{ length }`, where every element is `undefined`. */
export function fromLength(
  this: Library,
  Type: new (length: number) => List,
  source: List,
  convert: (value: unknown, k: number) => unknown,
): List {
  if (source === undefined || source === null) this.fail(source);
  this.expectOnlyLength(source);
  if (this.wellKnown(source, 'iterator') !== undefined) this.refuse('copies from an iterator');
  const length = this.clampedPosition(source.length, Number.MAX_SAFE_INTEGER);
  const result = new Type(length);
  this.times(length, (k) => this.setElement(result, k, convert(undefined, k)));
  this.expectOnlyLength(source);
  return result;
}

/** What `from` does to each element. */
export function converterOf(
  this: Library,
  map: Callback | undefined,
  receiver: unknown,
): (value: unknown, k: number) => unknown {
  if (map !== undefined) this.expectFunction(map);
  return (value, k) => (map === undefined ? value : this.callWith(map, receiver, value, k));
}

export function isList(this: Library, value: unknown): boolean {
  const form = this.formOf(value);
  return form !== undefined && form !== 'Object' && form !== 'DataView' && form !== 'Map' && form !== 'Set';
}

/** Where a key is among the entries of a Map or Set, or -1. */
export function entryIndex(this: Library, collection: unknown, given: unknown): number {
  const keys = this.entries(collection, 'keys') as List<number>;
  return this.byKind(given as number, (key) => {
    if (!(0 in keys) || typeof key !== typeof this.element(keys, 0)) return -1;
    let [low, high] = [0, keys.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.element(keys, middle) < key) low = middle + 1;
      else high = middle;
    }
    return this.element(keys, low) === key ? low : -1;
  });
}
