/** Built-ins as they were when abreast was loaded, so that reading a value never runs user code. */
import { types } from 'node:util';
import { runInNewContext } from 'node:vm';
import type { AnyFunction } from './closure';

const { toString } = Function.prototype;
const { apply } = Reflect;
const typedArrayPrototype: object = Object.getPrototypeOf(Int8Array.prototype);

function getter<T>(key: PropertyKey): { get: AnyFunction; of: (object: object) => T } {
  const get = Object.getOwnPropertyDescriptor(typedArrayPrototype, key)!.get!;
  return { get, of: (object) => apply(get, object, []) };
}

const sources = new WeakMap<AnyFunction, string>();

export function sourceOf(fn: AnyFunction): string {
  return sources.get(fn) ?? apply(toString, fn, []);
}

/** For a function that may well come again. The same string is quicker to compare than an equal one. */
export function rememberedSourceOf(fn: AnyFunction): string {
  return sources.get(fn) ?? sources.set(fn, sourceOf(fn)).get(fn)!;
}

/** The class of a typed array from any realm, and nothing for any other object. */
export const arrayClassOf = getter<string | undefined>(Symbol.toStringTag).of;
export const { get: lengthGetter, of: lengthOf } = getter<number>('length');
export const bufferOf = getter<ArrayBufferLike>('buffer').of;
export const byteLengthOf = getter<number>('byteLength').of;
export const byteOffsetOf = getter<number>('byteOffset').of;

const bufferLength = Object.getOwnPropertyDescriptor(ArrayBuffer.prototype, 'byteLength')!.get!;

/** Not for a shared buffer. */
export function bytesOfBuffer(buffer: ArrayBufferLike): number {
  return apply(bufferLength, buffer, []);
}

const viewGetter = (key: string) => Object.getOwnPropertyDescriptor(DataView.prototype, key)!.get!;
const [viewLength, viewOffset, viewBuffer] = ['byteLength', 'byteOffset', 'buffer'].map(viewGetter);

/** A DataView whose buffer has gone has no bytes. */
export function bytesOfView(view: object): { length: number; buffer: ArrayBufferLike } {
  const buffer: ArrayBufferLike = apply(viewBuffer, view, []);
  try {
    return { length: apply(viewLength, view, []), buffer };
  } catch {
    return { length: 0, buffer };
  }
}

/** A typed array itself, or the bytes of a DataView, which cannot be indexed. */
export function indexable(view: ArrayBufferView): TypedArray {
  if (arrayClassOf(view)) return view as TypedArray;
  const { length, buffer } = bytesOfView(view);
  return length > 0 ? new Uint8Array(buffer, apply(viewOffset, view, []), length) : new Uint8Array(0);
}

export function bytesOf(view: ArrayBufferView): number {
  return arrayClassOf(view) ? byteLengthOf(view) : bytesOfView(view).length;
}

export function bufferOfView(view: ArrayBufferView): ArrayBufferLike {
  return arrayClassOf(view) ? bufferOf(view) : bytesOfView(view).buffer;
}

const sharedElsewhere = new WeakSet<ArrayBufferLike>();

/** For a plain buffer over native memory that other threads use too. */
export function markShared(buffer: ArrayBuffer): void {
  sharedElsewhere.add(buffer);
}

export function isSharedMemory(buffer: ArrayBufferLike): boolean {
  return types.isSharedArrayBuffer(buffer) || sharedElsewhere.has(buffer);
}

const resizable = Object.getOwnPropertyDescriptor(ArrayBuffer.prototype, 'resizable')!.get!;

/** Not for a shared buffer, which can only grow. */
export function isResizable(buffer: ArrayBufferLike): boolean {
  return apply(resizable, buffer, []);
}

/** A program's own generator may have taken the place of `Math.random`, and must not lose draws to abreast. */
export const drawInV8: () => number =
  sourceOf(Math.random) === 'function random() { [native code] }' ? Math.random : runInNewContext('Math.random');

export type TypedArray = { readonly length: number; [index: number]: number | bigint } & ArrayBufferView;

const constructors = {
  ...{ Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array },
  ...{ Float32Array, Float64Array, BigInt64Array, BigUint64Array },
};

export function newTypedArray(arrayClass: string, length: number): TypedArray {
  return new constructors[arrayClass as keyof typeof constructors](length);
}
