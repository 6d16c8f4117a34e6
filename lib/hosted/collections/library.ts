import type { validatedLength } from '../binary/typed-arrays';
import type * as helpers from '../helpers';
import type { List, Primitives } from '../primitives';
import type * as orderings from './orderings';
import type * as steps from './steps';
import type * as textSteps from './text-steps';
import type * as timsort from './timsort';

/** The compiler has these in `builtins/elements.ts`. */
interface ElementPrimitives {
  /** The same as `[]`, but in memory from the start, which saves lowering an attempt. */
  list<T = unknown>(): List<T>;
  /** The element must be there: within the array, and no hole. */
  element<T>(array: List<T>, index: number): T;
  /** The index must be within the array. */
  setElement<T>(array: List<T>, index: number, value: T): void;
  /** Makes a hole. The index must be within the array. */
  erase(array: List, index: number): void;
  /** Known at compile time. */
  mayHaveHoles(array: List): boolean;
  /** Refuses a local array whose length may have changed since it was read. */
  expectLength(array: List, length: number): void;
  /** Refuses all but an object literal that has no property other than `length`. */
  expectOnlyLength(object: unknown): void;
  /** The property that `Symbol[name]` names. */
  wellKnown(object: unknown, name: 'iterator' | 'isConcatSpreadable'): unknown;
  /** The fewest elements in which the running V8 looks for runs. Refuses if its sort is not the library's. */
  sortVariant(sort: 'Array' | 'TypedArray'): number;
  /** A loop from 0 up to a whole number, unrolled if that is a small constant. */
  times(count: number, round: (k: number) => void): void;
}

/** What `this` is, in the functions of this folder. */
export type Library = Primitives &
  ElementPrimitives &
  typeof helpers &
  typeof steps &
  typeof textSteps &
  typeof orderings &
  typeof timsort & { validatedLength: OmitThisParameter<typeof validatedLength> };

export type Callback = (...args: never[]) => unknown;

/** Whether the first must come before the second. */
export type Precedes = (a: unknown, b: unknown) => boolean;
