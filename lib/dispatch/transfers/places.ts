/** Reads and writes one property of many objects. Generated code gives each column its own inline caches. */
import { compileFunction } from 'node:vm';
import { Unsupported } from '../../compiler/obstacle';
import type { Column } from '../../compiler/transfers';

/** What a place holds when it has no value: a hole, a missing property, or one that the kernel does not read. */
export const NOTHING = Symbol('nothing');

export function refusal(cause: string): Unsupported {
  return new Unsupported(cause, 'copy the data to plain arrays and objects of its own before the loop');
}

export interface Access {
  /** Checks that it is a plain data property, which can be written if the column is. */
  read(object: object, index: number): unknown;
  write(object: object, index: number, value: unknown): void;
}

const made = new WeakMap<Column, { flags: string; access: Access }>();
const lookUpGetter = (Object.prototype as unknown as Record<string, unknown>).__lookupGetter__;
let count = 0;

/** With no key it is for elements. The key goes into the code as a JSON string, so it stays text. */
export function accessTo(column: Column, key: string | symbol | undefined): Access {
  const { isRead, isWritten } = column;
  const flags = `${isRead} ${isWritten}`;
  if (made.get(column)?.flags === flags) return made.get(column)!.access;
  const name = key === undefined ? 'index' : typeof key === 'string' ? JSON.stringify(key) : 'key';
  // Asking for a getter makes no descriptor, and an array's prototypes are known to have no elements.
  const quickly = `
    if (lookUpGetter.call(object, index) !== undefined) throw refusal('an array has an element with a getter');
    const value = object[index];
    return value !== undefined || index in object ? value : NOTHING;`;
  const carefully = `
    const found = describe(object, ${name});
    if (found === undefined) {
      if (${isWritten} && !isExtensible(object)) throw refusal('an object that the loop writes is frozen or sealed');
      return NOTHING;
    }
    if (found.writable === undefined) throw refusal('an object in an array has a getter or a setter of its own');
    if (${isWritten} && !found.writable) throw refusal('an object that the loop writes is frozen');
    return ${isRead ? 'found.value' : 'NOTHING'};`;
  const source = `'use strict'; // ${count++}
    return {
      read(object, index) { ${key === undefined && !isWritten ? quickly : carefully} },
      write(object, index, value) { object[${name}] = value; },
    };`;
  const given = {
    key,
    NOTHING,
    refusal,
    lookUpGetter,
    describe: Object.getOwnPropertyDescriptor,
    isExtensible: Object.isExtensible,
  };
  const access = compileFunction(source, Object.keys(given), { filename: 'abreast:transfer' })(
    ...Object.values(given),
  ) as Access;
  made.set(column, { flags, access });
  return access;
}
