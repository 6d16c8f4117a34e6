import { addon } from './addon';
import { canReadVariables } from './dispatch/closure';
import { checkLoop, type Options } from './dispatch/loop';
import { machine, type Simd } from './dispatch/machine';
import type { Plan } from './dispatch/plan';
import { collectPlans, runLoop } from './dispatch/run';
import { settings } from './dispatch/settings';
import { invalidType } from './errors';
import { cpus } from 'node:os';

export type { Options } from './dispatch/loop';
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

export type Body<R extends Range, Args extends readonly unknown[]> = (...params: [...Indices<R>, ...Args]) => unknown;

/** Leaves everything as calling `body` for each index of `range`, in row-major order, would. */
export function parallelFor<const R extends Range, Args extends readonly unknown[] | [] = []>(
  range: R,
  body: NoInfer<Body<R, Args>>,
  options?: Options<Args>,
): void {
  runLoop(checkLoop(parallelFor, range, body, options));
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
