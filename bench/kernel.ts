import type { Random } from './random';

export type TypedArray =
  Uint8Array | Uint8ClampedArray | Int32Array | Uint32Array | Float32Array | Float64Array | BigInt64Array;

/** One loop and its data. The body overwrites its outputs, so running it again gives the same result. */
export interface Workload {
  range: number | [number, number];
  body: (i: number, j: number) => void;
  /** The C++ function of the same name takes the inputs and then the outputs, in this order. */
  inputs: (number | TypedArray)[];
  outputs: TypedArray[];
}

/** Builds a workload. It draws on `random` alone, so that every process builds the same one. */
export type Kernel = (random: Random) => Workload;

export function bytesOf(array: TypedArray): Buffer {
  return Buffer.from(array.buffer, array.byteOffset, array.byteLength);
}
