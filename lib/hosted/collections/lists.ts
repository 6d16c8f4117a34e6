/** The methods that plain and typed arrays share. */
import type { List } from '../primitives';
import type { Callback, Library } from './library';

export function at(this: Library, array: List, given: unknown): unknown {
  const length = this.sizeOfList(array);
  const index = this.toInteger(given);
  const k = index < 0 ? length + index : index;
  return k >= 0 && k < length ? array[k] : undefined;
}

export function forEach(this: Library, array: List, callback: Callback, receiver: unknown): void {
  this.expectFunction(callback);
  this.visitElements(array, callback, receiver, () => {});
}

export function map(this: Library, array: List, callback: Callback, receiver: unknown): List {
  const length = this.sizeOfList(array);
  this.expectFunction(callback);
  const mapped = this.sameKind(array, length);
  this.visitElements(array, callback, receiver, (result, _, k) => this.setElement(mapped, k, result));
  return mapped;
}

export function filter(this: Library, array: List, callback: Callback, receiver: unknown): List {
  this.expectFunction(callback);
  const isPlain = this.formOf(array) === 'Array';
  const kept = isPlain ? this.sameKind(array, 0) : this.list();
  this.visitElements(array, callback, receiver, (passes, value) => {
    if (passes) this.append(kept, value);
  });
  return isPlain ? kept : this.copyInto(this.sameKind(array, kept.length), kept);
}

export function reduce(this: Library, array: List, callback: Callback, ...initial: unknown[]): unknown {
  return this.foldElements(false, array, callback, initial);
}

export function reduceRight(this: Library, array: List, callback: Callback, ...initial: unknown[]): unknown {
  return this.foldElements(true, array, callback, initial);
}

export function some(this: Library, array: List, callback: Callback, receiver: unknown): boolean {
  return this.anyElementGives(true, array, callback, receiver);
}

export function every(this: Library, array: List, callback: Callback, receiver: unknown): boolean {
  return !this.anyElementGives(false, array, callback, receiver);
}

export function find(this: Library, array: List, callback: Callback, receiver: unknown): unknown {
  return this.findElement('value', false, array, callback, receiver);
}

export function findIndex(this: Library, array: List, callback: Callback, receiver: unknown): unknown {
  return this.findElement('index', false, array, callback, receiver);
}

export function findLast(this: Library, array: List, callback: Callback, receiver: unknown): unknown {
  return this.findElement('value', true, array, callback, receiver);
}

export function findLastIndex(this: Library, array: List, callback: Callback, receiver: unknown): unknown {
  return this.findElement('index', true, array, callback, receiver);
}

export function indexOf(this: Library, array: List, sought: unknown, from: unknown): number {
  const length = this.sizeOfList(array);
  if (length === 0) return -1;
  for (let k = this.startPosition(from, length); k < length; k++)
    if (!this.isHole(array, k) && this.element(array, k) === sought) return k;
  return -1;
}

export function lastIndexOf(this: Library, array: List, sought: unknown, ...from: unknown[]): number {
  const length = this.sizeOfList(array);
  if (length === 0) return -1;
  const last = from.length > 0 ? this.toInteger(from[0]) : -1;
  for (let k = last < 0 ? length + last : Math.min(last, length - 1); k >= 0; k--)
    if (!this.isHole(array, k) && this.element(array, k) === sought) return k;
  return -1;
}

export function includes(this: Library, array: List, sought: unknown, from: unknown): boolean {
  const length = this.sizeOfList(array);
  if (length === 0) return false;
  for (let k = this.startPosition(from, length); k < length; k++) {
    const value = array[k];
    if (value === sought || (Number.isNaN(value) && Number.isNaN(sought))) return true;
  }
  return false;
}

export function slice(this: Library, array: List, start: unknown, end: unknown): List {
  const length = this.sizeOfList(array);
  const from = this.startPosition(start, length);
  const count = Math.max(this.endPosition(end, length) - from, 0);
  const part = this.sameKind(array, count);
  this.copyPart(part, 0, array, from, count);
  return part;
}

export function reverse(this: Library, array: List): List {
  const length = this.sizeOfList(array);
  this.times(Math.floor(length / 2), (low) => {
    const high = length - 1 - low;
    if (this.isHole(array, low)) {
      this.moveElement(array, low, high);
      this.erase(array, high);
    } else {
      const value = this.element(array, low);
      this.moveElement(array, low, high);
      this.setElement(array, high, value);
    }
  });
  return array;
}

/** Measures first, since joining piece by piece would copy the text for each number that is spelt. */
export function join(this: Library, array: List, given: unknown = ','): string {
  const length = this.sizeOfList(array);
  const separator = `${given}`;
  const pieceAt = (k: number): string => `${array[k] ?? ''}`;
  let units = Math.max(length - 1, 0) * separator.length;
  for (let k = 0; k < length; k++) units += pieceAt(k).length;
  const joined = this.extend('', units);
  for (let k = 0, at = 0; k < length; k++) {
    if (k > 0) at = this.writeText(joined, at, separator);
    at = this.writeText(joined, at, pieceAt(k));
  }
  return joined;
}
