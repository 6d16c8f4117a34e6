import type { MachineType } from './ir/ir';

/** How a typed array holds one element. */
export interface Element {
  readonly bytes: 1 | 2 | 4 | 8 | 16;
  readonly kind: 'integer' | 'clamped' | 'float' | 'bigint';
  readonly signed: boolean;
  /** The type of a loaded element in a register. */
  readonly register: MachineType;
}

export const ELEMENTS = {
  Int8Array: { bytes: 1, kind: 'integer', signed: true, register: 'i32' },
  Uint8Array: { bytes: 1, kind: 'integer', signed: false, register: 'i32' },
  Uint8ClampedArray: { bytes: 1, kind: 'clamped', signed: false, register: 'i32' },
  Int16Array: { bytes: 2, kind: 'integer', signed: true, register: 'i32' },
  Uint16Array: { bytes: 2, kind: 'integer', signed: false, register: 'i32' },
  Int32Array: { bytes: 4, kind: 'integer', signed: true, register: 'i32' },
  Uint32Array: { bytes: 4, kind: 'integer', signed: false, register: 'u32' },
  Float32Array: { bytes: 4, kind: 'float', signed: true, register: 'f32' },
  Float64Array: { bytes: 8, kind: 'float', signed: true, register: 'f64' },
  BigInt64Array: { bytes: 8, kind: 'bigint', signed: true, register: 'i64' },
  BigUint64Array: { bytes: 8, kind: 'bigint', signed: false, register: 'u64' },
} as const satisfies Record<string, Element>;

/** For BigInts that come from variables and fields, where a sum soon outgrows 64 bits. */
export const WIDE_BIGINT: Element = { bytes: 16, kind: 'bigint', signed: true, register: 'i128' };

/** The compiler may run on another thread, so equal elements need not be one object. */
export function isSameElement(a: Element, b: Element): boolean {
  return a.bytes === b.bytes && a.kind === b.kind && a.signed === b.signed;
}

export type ArrayClass = keyof typeof ELEMENTS;
