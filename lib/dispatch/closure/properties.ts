// Looks at objects without running getters or proxy traps.

import { types } from 'node:util';
import { Unreadable } from './unreadable.js';

/** The value of an own or inherited data property. */
export function readDataProperty(object: object, key: string): unknown {
  for (let holder: object | null = object; holder !== null; holder = Reflect.getPrototypeOf(holder)) {
    if (types.isProxy(holder)) return new Unreadable('accessor');
    const property = Reflect.getOwnPropertyDescriptor(holder, key);
    if (property) return Object.hasOwn(property, 'value') ? property.value : new Unreadable('accessor');
  }
  return new Unreadable('undeclared');
}

/** Whether the inspector can list the properties of `fn`, which is no proxy, without running user code. */
export function isSafeToInspect(fn: object): boolean {
  for (const key of Reflect.ownKeys(fn)) {
    const property = Reflect.getOwnPropertyDescriptor(fn, key);
    // The inspector calls getters that look native, and bound functions do.
    if (!property || !Object.hasOwn(property, 'value') || !isSafeToDescribe(property.value)) return false;
  }
  return isSafeToDescribe(Reflect.getPrototypeOf(fn));
}

/** To describe a value, V8 reads `stack` and `message` of an error, and `splice` to spot array-likes. It runs no trap. */
function isSafeToDescribe(value: unknown): boolean {
  if (typeof value !== 'object' || value === null || types.isProxy(value) || Array.isArray(value)) return true;
  if (types.isNativeError(value)) return false;
  const splice = readDataProperty(value, 'splice');
  return Unreadable.is(splice) && splice.reason === 'undeclared';
}
