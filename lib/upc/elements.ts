/** What shared memory can hold: the numbers of each typed array, and handles such as pointers and locks. */
import { invalidType } from '../errors';
import { TYPES } from './native';

export type NumericType = (typeof TYPES)[number];
export type NumericArray = NumericType['prototype'];
export type ElementType = NumericType | { readonly prototype: object; readonly name: string };

/** The value of one element. */
export type ValueOf<Type extends ElementType> = Type extends NumericType
  ? Type['prototype'][number]
  : Type['prototype'] | null;

/** Local memory that holds such values. */
export type LocalOf<Type extends ElementType> = Type extends NumericType ? Type['prototype'] : never;

/** A typed array of any type, as this library uses one. */
export interface Values extends ArrayBufferView {
  [index: number]: unknown;
  readonly length: number;
  subarray(begin: number, end?: number): Values;
  set(values: ArrayLike<unknown>, at?: number): void;
}

export interface ValuesClass {
  new (values: number | ArrayLike<unknown>): Values;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): Values;
}

export interface Element {
  /** The same on every thread. For numbers, it is the native type. */
  readonly code: number;
  readonly type: ElementType;
  readonly bytes: number;
  /** Only numbers have local views. */
  readonly View?: ValuesClass;
  /** Where one element waits on its way to or from the transport. */
  readonly staging: Values;
  pack(value: unknown): void;
  unpack(): unknown;
}

export const elements: Element[] = TYPES.map((type, code) => {
  const View = type as unknown as ValuesClass;
  const staging = new View(2);
  const pack = (value: unknown): void => void (staging[0] = value);
  return { code, type, bytes: type.BYTES_PER_ELEMENT, View, staging, pack, unpack: () => staging[0] };
});

const HANDLES = ['SharedPointer', 'Lock'];

/** Lets shared memory hold instances of a class, or null, as so many doubles. The first is 0 for null alone. */
export function defineHandle<T extends object>(
  name: string,
  type: ElementType,
  words: number,
  encode: (handle: T) => number[],
  decode: (words: Float64Array) => T,
): void {
  const code = TYPES.length + HANDLES.indexOf(name);
  const staging = new Float64Array(words);
  const pack = (value: unknown): void => {
    if (value === null) staging.fill(0);
    else if (Object.prototype.isPrototypeOf.call(type.prototype, value as T)) staging.set(encode(value as T));
    else throw invalidType('value', `a ${name} or null`, value);
  };
  const unpack = (): T | null => (staging[0] === 0 ? null : decode(staging));
  elements[code] = { code, type, bytes: staging.byteLength, staging, pack, unpack };
}

/** A typed array's class is known by name, as it may come from another realm. */
export function elementOf(name: string, type: unknown): Element {
  const isNamed = (element: Element): boolean => !!element.View && element.type.name === (type as ElementType).name;
  const found = typeof type === 'function' && elements.find((each) => each?.type === type || (each && isNamed(each)));
  if (!found) throw invalidType(name, 'a class of typed array, SharedPointer or Lock', type);
  return found;
}

export function elementOfValues(name: string, values: unknown): Element {
  const tag = ArrayBuffer.isView(values) && (values as Uint8Array)[Symbol.toStringTag];
  const found = elements.find((each) => each?.type.name === tag);
  if (!found) throw invalidType(name, 'a typed array', values);
  return found;
}

export function viewClassOf(name: string, { View, type }: Element): ValuesClass {
  if (!View) throw invalidType(`The element type of ${name}`, 'a class of typed array', type);
  return View;
}
