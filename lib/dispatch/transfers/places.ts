/** Reads and writes one property of many objects. Generated code gives each column its own loops and inline caches. */
import { compileFunction } from 'node:vm';
import { Unsupported } from '../../compiler/obstacle';
import type { Column } from '../../compiler/transfers';
import type { Gathered } from './gathered';

/** What a place holds when it has no value: a hole, a missing property, or one that the kernel does not read. */
export const NOTHING = Symbol('nothing');

export function refusal(cause: string): Unsupported {
  return new Unsupported(cause, 'copy the data to plain arrays and objects of its own before the loop');
}

/** For a property, `source` is the objects that have it. For elements, it is the array. */
export interface Access {
  /** Checks that each is a plain data property, which can be written if the column is. `sort` takes the rarer kinds of value. */
  read(
    source: readonly unknown[],
    from: number,
    to: number,
    entry: Gathered,
    sort: (value: unknown, at: number) => void,
  ): void;
  /** Writes what has changed since the places from `at` on were read. The new values start at `place`. Counts them. */
  write(source: readonly unknown[], from: number, to: number, at: number, place: number, changes: Changes): number;
}

export interface Changes {
  readonly entry: Gathered;
  /** Empty if there is one kind. */
  readonly tags: Uint8Array;
  readonly numbers: Float64Array | undefined;
  /** The new value of a place that holds no number, or `NOTHING` if it is as it was. */
  other(place: number, at: number): unknown;
}

/** A place that has no key that code can spell: a private field, or a variable. */
export interface Handle {
  get(object: object): unknown;
  set(object: object, value: unknown): void;
}

/** Nothing is for elements. */
export type Route = string | symbol | Handle | undefined;

const made = new WeakMap<Column, { flags: string; bind: (route: Route) => Access }>();
const lookUpGetter = (Object.prototype as unknown as Record<string, unknown>).__lookupGetter__;
const { getOwnPropertyDescriptor: describe, isExtensible } = Object;
let count = 0;

/** Statements that leave the place's value in `value`. */
function reading({ isRead, isWritten }: Column, route: Route, name: string): string {
  if (typeof route === 'object') return 'value = route.get(object);';
  const lacking = `
    if (!isExtensible(object)) throw refusal('an object that the loop writes is frozen or sealed');
    entry.isLacking = true;`;
  const frozen = `throw refusal('an object that the loop writes is frozen');`;
  // An element's descriptor takes five times as long as these steps. An array's prototypes are known to have no elements.
  // With no getter, only `undefined` can hide a setter, and any other value can be assigned again unseen.
  if (route === undefined) {
    return `
      if (k in object) {
        if (lookUpGetter.call(object, k) !== undefined) throw refusal('an array has an element with a getter');
        const held = object[k];
        if (${isWritten} && held === undefined && !describe(object, k).writable) ${frozen}
        if (${isWritten} && held !== undefined) try { object[k] = held; } catch { ${frozen} }
        if (${isRead}) value = held;
      } else if (${isWritten}) {${lacking}}`;
  }
  return `
    const found = describe(object, ${name});
    if (found === undefined) {
      if (${isWritten}) {${lacking}}
    } else {
      if (found.writable === undefined) throw refusal('an object in an array has a getter or a setter of its own');
      if (${isWritten} && !found.writable) ${frozen}
      if (${isRead}) value = found.value;
    }`;
}

/** The key goes into the code as a JSON string, so it stays text. */
function sourceFor(column: Column, route: Route): string {
  const name = route === undefined ? 'k' : typeof route === 'string' ? JSON.stringify(route) : 'route';
  const object = route === undefined ? 'source' : 'source[k]';
  const put = (value: string): string =>
    typeof route === 'object'
      ? `written++, route.set(${object}, ${value})`
      : `written++, ${object}[${name}] = ${value}`;
  return `'use strict'; // ${count++}
    return (route) => ({
      read(source, from, to, entry, sort) {
        let at = entry.extend(to - from);
        const { tags, numbers, others, numberTag, absentTag, textTag } = entry;
        for (let k = from; k < to; k++, at++) {
          const object = ${object};
          let value = NOTHING;
          ${reading(column, route, name)}
          if (typeof value === 'number' && numberTag >= 0) (tags[at] = numberTag), (numbers[at] = value);
          else if (value === NOTHING && absentTag >= 0) tags[at] = absentTag;
          else if (typeof value === 'string' && textTag >= 0) (tags[at] = textTag), (others[at] = value);
          else sort(value, at);
        }
      },
      write(source, from, to, at, place, { entry, tags, numbers, other }) {
        const { tags: oldTags, numbers: oldNumbers, numberTag } = entry;
        let written = 0;
        at += from, place += from;
        for (let k = from; k < to; k++, at++, place++) {
          if ((tags.length > 0 ? tags[place] : 0) === numberTag) {
            const value = numbers[place];
            if (oldTags[at] !== numberTag || !Object.is(value, oldNumbers[at])) ${put('value')};
          } else {
            const value = other(place, at);
            if (value !== NOTHING) ${put('value')};
          }
        }
        return written;
      },
    });`;
}

export function accessTo(column: Column, route: Route): Access {
  const flags = `${column.isRead} ${column.isWritten}`;
  if (made.get(column)?.flags !== flags) {
    const given = { NOTHING, refusal, lookUpGetter, describe, isExtensible };
    const make = compileFunction(sourceFor(column, route), Object.keys(given), { filename: 'abreast:transfer' });
    made.set(column, { flags, bind: make(...Object.values(given)) as (route: Route) => Access });
  }
  return made.get(column)!.bind(route);
}
