/** The five loops, returning promises and leaving the event loop free. */
import type { DeviceArray } from './dispatch/gpu/residents';
import { asCaptured, type Work } from './dispatch/job';
import { superviseWith, type CombiningOptions, type Options } from './dispatch/loop';
// Loaded now, so that the first call does not hold up the event loop for it.
import './dispatch/native';
import { PromiseCall } from './dispatch/promised/call';
import { stepsOf } from './dispatch/run';
import { filterWork, forWork, mapWork, reduceWork, scanWork } from './dispatch/works';
import type { Body, List, Range, Tuple, Visitor } from './types';

/** A bad argument rejects, as it does in Node's own promise modules. */
async function settle<T>(make: () => Work<T>): Promise<T> {
  const { job, result } = make();
  const pending = job.loop.supervisor as PromiseCall;
  return pending.settle(stepsOf(job), () => asCaptured(job, result));
}

/** Leaves everything as calling `body` for each index of `range`, in row-major order, would. */
export function parallelFor<const R extends Range, Args extends Tuple = []>(
  range: R,
  body: NoInfer<Body<R, Args>>,
  options?: Options<Args>,
): Promise<void> {
  return settle(() => forWork(parallelFor, range, body, options));
}

/** Combines `initial` with `map`'s value for each index. Sums and products of numbers are regrouped, in one fixed way. */
export function parallelReduce<const R extends Range, T, Value = T, Args extends Tuple = []>(
  range: R,
  map: Body<R, Args, Value>,
  combine: (result: T, value: Value) => T,
  initial: T,
  options?: CombiningOptions<Args>,
): Promise<T>;
export function parallelReduce(...given: unknown[]): Promise<unknown> {
  return settle(() => reduceWork(parallelReduce, given));
}

/** Sets `out[i]` to what `parallelReduce` means for the indices up to and including `i`. */
export function parallelScan<T, Out extends List<T>, Value = T, Args extends Tuple = []>(
  n: number,
  map: Body<number, Args, Value>,
  combine: (result: T, value: Value) => T,
  initial: T,
  out: Out,
  options?: CombiningOptions<Args>,
): Promise<Out>;
export function parallelScan(...given: unknown[]): Promise<unknown> {
  return settle(() => scanWork(parallelScan, given));
}

/** What `array.map(fn)` gives, or the same values in `options.into`. */
export function parallelMap<A extends ArrayLike<unknown>, Into extends List<unknown>, Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, Into[number]>>,
  options: Options<Args> & { into: Into },
): Promise<Into>;
export function parallelMap<A extends readonly unknown[], Result, Args extends Tuple = []>(
  array: A,
  fn: Visitor<NoInfer<A>, Args, Result>,
  options?: Options<Args>,
): Promise<Result[]>;
export function parallelMap<A extends ArrayLike<unknown> & (ArrayBufferView | DeviceArray), Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, A[number]>>,
  options?: Options<Args>,
): Promise<A>;
export function parallelMap(...given: unknown[]): Promise<unknown> {
  return settle(() => mapWork(parallelMap, given));
}

/** What `array.filter(fn)` gives. */
export function parallelFilter<A extends ArrayLike<unknown>, Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, unknown>>,
  options?: Options<Args>,
): Promise<A>;
export function parallelFilter(...given: unknown[]): Promise<unknown> {
  return settle(() => filterWork(parallelFilter, given));
}

superviseWith(PromiseCall, [parallelFor, parallelReduce, parallelScan, parallelMap, parallelFilter]);
