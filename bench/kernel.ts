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

interface Data {
  /** The C++ function of the same name takes the inputs and then the outputs, in this order. */
  inputs: (number | TypedArray)[];
  outputs: TypedArray[];
  /** How far C++ may be from V8, where it calls libm. The outputs are then doubles. abreast is allowed no difference. */
  tolerance?: number;
  /** The least that a run must read and write. The report sets it against the memory's bandwidth. */
  movedBytes?: number;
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

/** Anything else, written once in plain JavaScript and once with abreast. */
export interface Pair extends Data {
  plain: () => Returned;
  parallel: () => Returned;
}

/** Some work and its data. It overwrites its outputs, so running it again gives the same result. */
export type Workload = Loop | Pair;

/** Builds a workload. It draws on `random` alone, so that every process builds the same one. */
export type Kernel = (random: Random) => Workload;

export function bytesOf(array: TypedArray): Buffer {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
}
