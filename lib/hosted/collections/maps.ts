/** Reads of captured Maps and Sets, by bisection in a sorted copy of their entries. */
import type { Library } from './library';

export function get(this: Library, map: unknown, key: unknown): unknown {
  const index = this.entryIndex(map, key);
  return index < 0 ? undefined : this.element(this.entries(map, 'values'), index);
}

export function has(this: Library, collection: unknown, key: unknown): boolean {
  return this.entryIndex(collection, key) >= 0;
}

export function size(this: Library, collection: unknown): number {
  return this.entries(collection, 'keys').length;
}
