import { types } from 'node:util';
import type { PrivateName } from './closure';

const { apply } = Reflect;
const { has: mapHas, get: mapGet, set: mapSet } = WeakMap.prototype;
const { has: setHas } = WeakSet.prototype;

/** The entries of a WeakMap or WeakSet, as a private name of their keys. Null for any other object. */
export function weakEntriesOf(collection: object): PrivateName | null {
  if (types.isWeakSet(collection))
    return {
      kind: 'method',
      declaration: '',
      has: (key) => apply(setHas, collection, [key]),
      get: () => true,
      set() {},
    };
  if (!types.isWeakMap(collection)) return null;
  return {
    kind: 'field',
    declaration: '',
    has: (key) => apply(mapHas, collection, [key]),
    get: (key) => apply(mapGet, collection, [key]),
    set: (key, value) => void apply(mapSet, collection, [key, value]),
  };
}
