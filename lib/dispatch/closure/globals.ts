// Reads variables that no scope declares, which are properties of the global object.

import { runInThisContext } from 'node:vm';
import { mainGlobal } from './inspector.js';
import { readDataProperty } from './properties.js';
import { Unreadable } from './unreadable.js';

const IDENTIFIER = /^[A-Za-z_$][\w$]*$/;
const readers = new Map<string, () => unknown>();

export function readGlobal(global: object, name: string): unknown {
  const value = readDataProperty(global, name);
  if (global === mainGlobal || Unreadable.is(value)) return value;
  // In a vm context, what the sandbox inherits wins over the built-ins, yet descriptors do not show it.
  return Reflect.get(global, name);
}

/**
 * What `names` mean at the top level of the main realm, found without the inspector. Undefined unless each is a data
 * property of the global object.
 */
export function readMainGlobals(names: readonly string[]): unknown[] | undefined {
  const values: unknown[] = [];
  for (const name of names) {
    if (Unreadable.is(readDataProperty(mainGlobal, name))) return undefined;
    // A script can shadow the property with a top-level `let` at any time. Only evaluating the name shows that.
    let read = readers.get(name);
    if (!read) {
      if (!IDENTIFIER.test(name)) return undefined;
      readers.set(name, (read = runInThisContext(`() => ${name}`) as () => unknown));
    }
    try {
      values.push(read());
    } catch {
      return undefined;
    }
  }
  return values;
}
