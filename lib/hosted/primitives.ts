/** The steps that hosted built-ins are made from. The compiler has each; none exists in V8. */
import type { ArrayClass } from '../compiler/elements';
import type { Update } from '../compiler/ir/ir';
import type { Primitives as MathsPrimitives } from '../maths/primitives';

/** A plain or typed array, for which the same code serves. */
export interface List<T = unknown> {
  readonly length: number;
  [index: number]: T;
}

export interface Primitives extends MathsPrimitives {
  /** The real built-in throws here, with a message that may show these values. */
  fail(...shown: unknown[]): never;
  /** This case cannot be compiled. `problem` is a literal, and reads on from a quotation of the call. */
  refuse(problem: string): never;
  /** Hands the item to V8 if the condition holds. The code after it must still cover all that V8 could then do. */
  giveUpIf(condition: boolean): void;
  callWith<T>(callee: (...args: never[]) => T, receiver: unknown, ...args: unknown[]): T;

  /** Compiles `use` once for each kind that the value may be, so that `typeof` is known in it. */
  byKind<T, R>(value: T, use: (value: T) => R): R;

  /** Known at compile time. Nothing for a primitive or a function. */
  formOf(value: unknown): 'Object' | 'Array' | ArrayClass | 'DataView' | 'Map' | 'Set' | undefined;
  /** The true length of a typed array, or the bytes of a DataView. */
  lengthOf(array: unknown): number;
  /** A new array of the same class, of holes or zeros. */
  sameKind<T extends List>(array: T, length: number): T;
  append(array: List, value: unknown): void;
  /** The length must be a whole number from 0 to the present one. */
  shorten(array: List, length: number): void;
  /** A typed array over a part of another, which it must lie within. A DataView gives a Uint8Array. */
  view<T = List<number>>(array: unknown, offset: number, length: number): T;
  addressOf(array: List): number;
  isShared(array: List): boolean;
  /** Whether a typed array from outside the kernel is empty, as a detached one is. */
  mayBeDetached(array: unknown): boolean;
  /** `update` is a literal, and the index must be within the array. Gives the old element. */
  atomically<T>(array: List<T>, update: Update, index: number, operand?: T, expected?: T): T;
  /** A captured Map's or Set's keys in rising order, or the values in that order. All keys have one primitive type. */
  entries(collection: unknown, part: 'keys' | 'values'): List;

  floatBits(x: number): number;
  fromFloatBits(bits: number): number;

  /** The index must be within the string. */
  unit(text: string, index: number): number;
  /** The index must be an integer or infinite. */
  unitOrNaN(text: string, index: number): number;
  /** The part must lie within the string. */
  part(text: string, offset: number, length: number): string;
  /** A new string that starts with `prefix`, and has `extra` more units for `setUnit` to fill. */
  extend(prefix: string, extra: number): string;
  setUnit(text: string, index: number, unit: number): void;
}
