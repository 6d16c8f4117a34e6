/** The static methods. The receiver of `from` and `of` is the built-in class that they make. */
import type { List } from '../primitives';
import type { Callback, Library } from './library';

type Class = new (length: number) => List;
type Source = List & Iterable<unknown>;

export function of(this: Library, Type: Class, ...values: unknown[]): List {
  const result = new Type(values.length);
  this.copyPart(result, 0, values, 0, values.length);
  return result;
}

/** The source is read as the callback goes, so the callback may change it. */
export function arrayFrom(this: Library, Type: Class, source: Source, map?: Callback, receiver?: unknown): List {
  const convert = this.converterOf(map, receiver);
  if (!this.isList(source)) return this.fromLength(Type, source, convert);
  this.iterableLength(source);
  const result = this.list();
  for (let k = 0; k < this.sizeOfList(source); k++)
    this.append(result, convert(this.isHole(source, k) ? undefined : this.element(source, k), k));
  return result;
}

/** All of the source is read before the callback is first called. */
export function typedFrom(this: Library, Type: Class, source: Source, map?: Callback, receiver?: unknown): List {
  const convert = this.converterOf(map, receiver);
  if (!this.isList(source)) return this.fromLength(Type, source, convert);
  this.iterableLength(source);
  const length = this.sizeOfList(source);
  const values = map === undefined ? source : [];
  if (map !== undefined) this.times(length, (k) => this.append(values, source[k]));
  const result = new Type(length);
  this.times(length, (k) => this.setElement(result, k, convert(values[k], k)));
  return result;
}

export function fromCharCode(this: Library, _: unknown, ...units: number[]): string {
  const text = this.extend('', units.length);
  this.times(units.length, (k) => this.setUnit(text, k, units[k]));
  return text;
}
