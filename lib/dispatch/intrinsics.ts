/** Built-ins as they were when abreast was loaded, so that reading a value never runs user code. */
import type { AnyFunction } from './closure';

const { toString } = Function.prototype;
const { apply } = Reflect;
const typedArrayPrototype: object = Object.getPrototypeOf(Int8Array.prototype);

function getter<T>(key: PropertyKey): { get: AnyFunction; of: (object: object) => T } {
  const get = Object.getOwnPropertyDescriptor(typedArrayPrototype, key)!.get!;
  return { get, of: (object) => apply(get, object, []) };
}

export function sourceOf(fn: AnyFunction): string {
  return apply(toString, fn, []);
}

/** The class of a typed array from any realm, and nothing for any other object. */
export const arrayClassOf = getter<string | undefined>(Symbol.toStringTag).of;
export const { get: lengthGetter, of: lengthOf } = getter<number>('length');
