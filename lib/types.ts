/** The types that the blocking and the promise forms of the loops share. */

/** The indices from 0 up to a count, or from `start` up to `end`. */
export type Extent = number | { readonly start: number; readonly end: number };

export type Range = Extent | readonly [Extent] | readonly [Extent, Extent] | readonly [Extent, Extent, Extent];

/** One index for each dimension of a range. */
export type Indices<R extends Range> = R extends readonly [Extent, Extent, Extent]
  ? [z: number, y: number, x: number]
  : R extends readonly [Extent, Extent]
    ? [y: number, x: number]
    : [i: number];

export type Body<R extends Range, Args extends readonly unknown[], Result = unknown> = (
  ...params: [...Indices<R>, ...Args]
) => Result;

/** A plain or a typed array. */
export interface List<T> extends ArrayLike<T> {
  [index: number]: T;
}

export type Visitor<A extends ArrayLike<unknown>, Args extends readonly unknown[], Result> = (
  ...params: [value: A[number], i: number, array: A, ...Args]
) => Result;

export type Tuple = readonly unknown[] | [];
