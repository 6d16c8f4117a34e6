// A closure cannot go to a worker. So each thread builds the workload itself, over the same shared memory.
import type { Pooled, Workload } from '../kernel';
import { createWorkload } from '../kernels';
import { lengthOf, plainLoop } from './in-process';

const TYPES = [
  ...[Uint8Array, Uint8ClampedArray, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array],
];

/**
 * Builds a workload whose k-th `new SomeArray(length)` lies in `buffers[k]`, and adds the buffers that are missing.
 * It writes them all afresh, so only one thread may build at a time.
 */
export function createSharedWorkload(name: string, buffers: SharedArrayBuffer[]): Workload {
  let made = 0;
  for (const Type of TYPES) {
    const construct = (_: unknown, args: unknown[]): object => {
      if (typeof args[0] !== 'number') return Reflect.construct(Type, args);
      const buffer = (buffers[made++] ??= new SharedArrayBuffer(args[0] * Type.BYTES_PER_ELEMENT));
      Buffer.from(buffer).fill(0);
      return Reflect.construct(Type, [buffer]);
    };
    Reflect.set(globalThis, Type.name, new Proxy(Type, { construct }));
  }
  try {
    return createWorkload(name);
  } finally {
    for (const Type of TYPES) Reflect.set(globalThis, Type.name, Type);
  }
}

export function pooledFormOf(workload: Workload): Pooled {
  if ('pooled' in workload) return workload.pooled;
  const step = (begin: number, end: number) => plainLoop(workload, begin, end);
  return { length: lengthOf(workload), steps: [step], run: async (share) => void (await share(step)) };
}
