import assert from 'node:assert/strict';
import { barrier, MYTHREAD, sharedArray, THREADS } from '../../dist/upc.js';

export const TYPES = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array],
];

export const LAST = THREADS - 1;
export const range = (length) => Array.from({ length }, (_, i) => i);
export const valueFor = (Type, number) => (Type.name.startsWith('Big') ? BigInt(number) : number);
export const ownerOf = (i, block) => (block === 0 ? 0 : Math.floor(i / block) % THREADS);
export const fails = (code, run) => assert.throws(run, { code });

/** Collective. Element `i` is `valueAt(i)`. */
export function filled(Type, length, block, valueAt) {
  const array = sharedArray(Type, length, { block });
  if (MYTHREAD === 0) array.write(range(length).map((i) => valueFor(Type, valueAt(i))));
  barrier();
  return array;
}

export { assert };
