import { cpus } from 'node:os';
import { types } from 'node:util';
import { addon } from './addon';
import type * as Closure from './dispatch/closure';
import { arrayClassOf, lengthOf } from './dispatch/intrinsics';
import { plainJob, type Pass } from './dispatch/job';
import { checkArray, checkLoop, type CombiningOptions, type Loop, type Options } from './dispatch/loop';
import { filter, map, type AnyArray } from './dispatch/loops/arrays';
import type { Combine } from './dispatch/loops/combiners';
import { reduce } from './dispatch/loops/reduce';
import { scan } from './dispatch/loops/scan';
import { machine, type Simd } from './dispatch/machine';
import type { Plan } from './dispatch/plan';
import { collectPlans, runJob } from './dispatch/run';
import { settings } from './dispatch/settings';
import { siteOf } from './dispatch/site';
import { invalidType, invalidValue, outOfRange } from './errors';

export type { CombiningOptions, Options } from './dispatch/loop';
export { random } from './dispatch/random';
export type { Simd } from './dispatch/machine';
export type { Plan, PlanTarget } from './dispatch/plan';
export { configure, type Settings } from './dispatch/settings';
export { KernelError, type KernelErrorCode } from './errors';
export { TaskStepper, type Step } from './task-stepper';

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

type Tuple = readonly unknown[] | [];

const passOf = (loop: Loop): Pass => ({ loop, site: siteOf(loop) });

function lengthOfArray(name: string, value: unknown): number {
  const array = checkArray(name, value);
  return arrayClassOf(array) ? lengthOf(array) : (array as unknown[]).length;
}

function checkCombine(combine: unknown): Combine {
  if (typeof combine !== 'function' || types.isAsyncFunction(combine))
    throw invalidType('combine', 'a function that is not async', combine);
  return combine as Combine;
}

/** Ignoring it would leave the caller's array unwritten. */
function withoutInto(loop: Loop): Loop {
  if (loop.options.into)
    throw invalidValue('options.into', 'left out, as only parallelMap takes it', loop.options.into);
  return loop;
}

/** A plain array grows as it is written. */
function checkRoom(name: string, out: unknown, length: number): void {
  const room = lengthOfArray(name, out);
  if (room < length && !Array.isArray(out)) throw outOfRange(`${name}.length`, `at least ${length}`, room);
}

/** Leaves everything as calling `body` for each index of `range`, in row-major order, would. */
export function parallelFor<const R extends Range, Args extends Tuple = []>(
  range: R,
  body: NoInfer<Body<R, Args>>,
  options?: Options<Args>,
): void {
  runJob(plainJob(passOf(checkLoop(parallelFor, range, body, options))));
}

/** Combines `initial` with `map`'s value for each index. Sums and products of numbers are regrouped, in one fixed way. */
export function parallelReduce<const R extends Range, T, Value = T, Args extends Tuple = []>(
  range: R,
  map: Body<R, Args, Value>,
  combine: (result: T, value: Value) => T,
  initial: T,
  options?: CombiningOptions<Args>,
): T {
  if (arguments.length < 4) throw invalidType('initial', 'given, as the result of an empty range', initial);
  return reduce(
    passOf(withoutInto(checkLoop(parallelReduce, range, map, options))),
    checkCombine(combine),
    initial,
  ) as T;
}

/** Sets `out[i]` to what `parallelReduce` means for the indices up to and including `i`. */
export function parallelScan<T, Out extends List<T>, Value = T, Args extends Tuple = []>(
  n: number,
  map: Body<number, Args, Value>,
  combine: (result: T, value: Value) => T,
  initial: T,
  out: Out,
  options?: CombiningOptions<Args>,
): Out {
  if (typeof n !== 'number') throw invalidType('n', 'a count', n);
  const loop = withoutInto(checkLoop(parallelScan, n, map, options));
  checkRoom('out', out, loop.total);
  scan(passOf(loop), checkCombine(combine), initial, out);
  return out;
}

/** What `array.map(fn)` gives, or the same values in `options.into`. */
export function parallelMap<A extends ArrayLike<unknown>, Into extends List<unknown>, Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, Into[number]>>,
  options: Options<Args> & { into: Into },
): Into;
export function parallelMap<A extends readonly unknown[], Result, Args extends Tuple = []>(
  array: A,
  fn: Visitor<NoInfer<A>, Args, Result>,
  options?: Options<Args>,
): Result[];
export function parallelMap<A extends ArrayLike<unknown> & ArrayBufferView, Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, A[number]>>,
  options?: Options<Args>,
): A;
export function parallelMap(array: unknown, fn: unknown, options?: unknown): unknown {
  const loop = checkLoop(parallelMap, lengthOfArray('array', array), fn, options);
  const { into } = loop.options;
  if (into) checkRoom('options.into', into, loop.total);
  return map(passOf(loop), array as AnyArray, into as AnyArray | undefined);
}

/** What `array.filter(fn)` gives. */
export function parallelFilter<A extends ArrayLike<unknown>, Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, unknown>>,
  options?: Options<Args>,
): A {
  const loop = withoutInto(checkLoop(parallelFilter, lengthOfArray('array', array), fn, options));
  return filter(passOf(loop), array as unknown as AnyArray) as unknown as A;
}

/** Calls `run`, compiling each loop in it whatever its size, and returns one plan for each loop. */
export function explain(run: () => unknown): Plan[] {
  if (typeof run !== 'function') throw invalidType('run', 'a function that calls the loops', run);
  return collectPlans(run);
}

export interface Info {
  cpu: string;
  /** The cores that affinity and quotas allow. */
  cores: number;
  threads: number;
  executor: 'pool' | 'openmp';
  simd: Simd;
  /** The levels that `configure({ simd })` takes on this machine. */
  simdLevels: Simd[];
  llvm: string;
  openmp: boolean;
  /** Whether closures can be read. Without that, only bodies that take all they need as `args` compile. */
  captures: boolean;
}

/** What was found on this machine, and the defaults in force. */
export function info(): Info {
  const { cores, levels, llvm } = machine();
  const { threads = cores, executor = 'pool', simd = levels[0] } = settings();
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it brings the parser with it
  const { canReadVariables } = require('./dispatch/closure') as typeof Closure;
  const cpu = cpus()[0]?.model ?? process.arch;
  return {
    cpu,
    cores,
    threads,
    executor,
    simd,
    simdLevels: [...levels],
    llvm,
    openmp: addon().hasOpenMp(),
    captures: canReadVariables(),
  };
}
