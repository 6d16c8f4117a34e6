import type { Random } from './random';

export type TypedArray =
  | Uint8Array
  | Uint8ClampedArray
  | Int32Array
  | Uint32Array
  | Float32Array
  | Float64Array
  | BigInt64Array
  | BigUint64Array;

/** What one run takes of each resource, by a simple count of the algorithm as written. runners/rates.ts prices it. */
export interface Needs {
  /** Bandwidth: what must be read and written. */
  bytes?: number;
  /** The divider: quotients and square roots of doubles. */
  divisions?: number;
  roots?: number;
  /** Issue width: operations on one lane of 64 bits, and on one of 32. */
  doubleOperations?: number;
  integerOperations?: number;
  /** Latency: operations on doubles in the longest chain, where each waits for the one before. */
  dependentSteps?: number;
  /** Latency: loads from addresses that the data decide, within `tableBytes` or else the nearest cache. */
  scatteredLoads?: number;
  tableBytes?: number;
}

interface Data {
  /** Each twin of the same name takes the inputs and then the outputs, in this order. */
  inputs: (number | TypedArray)[];
  outputs: TypedArray[];
  /** How far a twin may be from V8, where it calls libm. The outputs are then doubles. JavaScript may not differ. */
  tolerance?: number;
  /** Called after a run, so it may count from the outputs. */
  needs: () => Needs;
  /** The report also gives abreast's time on one thread. */
  alsoOnOneThread?: boolean;
}

/** One `parallelFor`. */
export interface Loop extends Data {
  range: number | [number, number];
  body: (i: number, j: number) => void;
}

/** It counts as one more output. */
export type Returned = number | Float64Array | void;

/** What a worker does for one part of the range. */
export type Step<Given = never> = (begin: number, end: number, given: Given) => number | void;

/** Has the pool run `step` on every part, and resolves to what each returned. */
export type Share = <Given>(step: Step<Given>, given?: (part: number) => Given) => Promise<number[]>;

/** Work split by hand for a pool of workers. */
export interface Pooled {
  length: number;
  /** All that `run` shares out. */
  steps: Step[];
  run: (share: Share) => Promise<Returned>;
}

/** Anything else, written in plain JavaScript, with abreast, and for a pool. */
export interface Pair extends Data {
  plain: () => Returned;
  parallel: () => Returned;
  pooled: Pooled;
}

/** Some work and its data. It overwrites its outputs, so running it again gives the same result. */
export type Workload = Loop | Pair;

/** Builds a workload. It draws on `random` alone, so that every process builds the same one. */
export type Kernel = (random: Random) => Workload;

export function bytesOf(array: TypedArray): Buffer {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
}

export function total(values: Iterable<number>): number {
  let sum = 0;
  for (const value of values) sum += value;
  return sum;
}

export function pooledSum(length: number, step: Step, finish = (sum: number) => sum): Pooled {
  return { length, steps: [step], run: async (share) => finish(total(await share(step))) };
}
