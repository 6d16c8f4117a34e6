import { cpus } from 'node:os';
import { addon } from './addon';
import type * as Closure from './dispatch/closure';
import { findGpu } from './dispatch/gpu/device';
import type { DeviceArray } from './dispatch/gpu/residents';
import type { CombiningOptions, Options } from './dispatch/loop';
import { machine, type Simd } from './dispatch/machine';
import type { Plan } from './dispatch/plan';
import { collectPlans, complete } from './dispatch/run';
import { settings } from './dispatch/settings';
import { filterWork, forWork, mapWork, reduceWork, scanWork } from './dispatch/works';
import { invalidType } from './errors';
import type { Body, List, Range, Tuple, Visitor } from './types';

export type { CombiningOptions, Options } from './dispatch/loop';
export { toDevice, type DeviceArray } from './dispatch/gpu/residents';
export { random } from './dispatch/random';
export type { Simd } from './dispatch/machine';
export type { Plan, PlanTarget } from './dispatch/plan';
export { configure, type Settings } from './dispatch/settings';
export { KernelError, type KernelErrorCode } from './errors';
export { TaskStepper, type Step } from './task-stepper';
export type { Body, Extent, Indices, List, Range, Visitor } from './types';

/** Leaves everything as calling `body` for each index of `range`, in row-major order, would. */
export function parallelFor<const R extends Range, Args extends Tuple = []>(
  range: R,
  body: NoInfer<Body<R, Args>>,
  options?: Options<Args>,
): void {
  complete(forWork(parallelFor, range, body, options));
}

/** Combines `initial` with `map`'s value for each index. Sums and products of numbers are regrouped, in one fixed way. */
export function parallelReduce<const R extends Range, T, Value = T, Args extends Tuple = []>(
  range: R,
  map: Body<R, Args, Value>,
  combine: (result: T, value: Value) => T,
  initial: T,
  options?: CombiningOptions<Args>,
): T;
export function parallelReduce(...given: unknown[]): unknown {
  return complete(reduceWork(parallelReduce, given));
}

/** Sets `out[i]` to what `parallelReduce` means for the indices up to and including `i`. */
export function parallelScan<T, Out extends List<T>, Value = T, Args extends Tuple = []>(
  n: number,
  map: Body<number, Args, Value>,
  combine: (result: T, value: Value) => T,
  initial: T,
  out: Out,
  options?: CombiningOptions<Args>,
): Out;
export function parallelScan(...given: unknown[]): unknown {
  return complete(scanWork(parallelScan, given));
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
export function parallelMap<A extends ArrayLike<unknown> & (ArrayBufferView | DeviceArray), Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, A[number]>>,
  options?: Options<Args>,
): A;
export function parallelMap(...given: unknown[]): unknown {
  return complete(mapWork(parallelMap, given));
}

/** What `array.filter(fn)` gives. */
export function parallelFilter<A extends ArrayLike<unknown>, Args extends Tuple = []>(
  array: A,
  fn: NoInfer<Visitor<A, Args, unknown>>,
  options?: Options<Args>,
): A;
export function parallelFilter(...given: unknown[]): unknown {
  return complete(filterWork(parallelFilter, given));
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
  /** This and `llvm` are undefined if the addon is missing. */
  simd: Simd | undefined;
  /** The levels that `configure({ simd })` takes on this machine. */
  simdLevels: Simd[];
  llvm: string | undefined;
  openmp: boolean;
  /** The name of the GPU that `device: 'gpu'` uses, if there is one. */
  gpu: string | undefined;
  /** Whether closures can be read. Without that, only bodies that take all they need as `args` compile. */
  captures: boolean;
}

/** What was found on this machine, and the defaults in force. */
export function info(): Info {
  const { cores, levels, llvm } = machine();
  const { threads = cores, executor = 'pool', simd = levels[0] } = settings();
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- it brings the parser with it
  const { canReadVariables } = require('./dispatch/closure') as typeof Closure;
  const gpu = findGpu();
  const cpu = cpus()[0]?.model ?? process.arch;
  return {
    cpu,
    cores,
    threads,
    executor,
    simd,
    simdLevels: [...levels],
    llvm,
    openmp: llvm !== undefined && addon().hasOpenMp(),
    gpu: typeof gpu === 'string' ? undefined : gpu.name,
    captures: canReadVariables(),
  };
}
