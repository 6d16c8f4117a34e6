import type { Compilation } from '../compiler';
import type { Lowered } from '../compiler/lower';
import type { Obstacle } from '../compiler/obstacle';
import type { AnyFunction } from './closure';
import type { Loop } from './loop';
import type { Site } from './site';
import type { Steps } from './steps';

/** A loop over a function, and the site that holds that function's kernels. */
export interface Pass {
  readonly loop: Loop;
  readonly site: Site;
  /** For a wrapper that carries a value from item to item: why it runs in order, if it does, in the user's terms. */
  readonly carrying?: Obstacle;
}

/** Runs a pass's items from `from` on, compiled where it can. `onV8` is told of each place where V8 takes over. */
export type Runner = (pass: Pass, from: number, onV8?: (item: number) => Steps) => Steps;

/** Gives an obstacle for code that the caller cannot use, before LLVM spends time on it. */
export type Objection = (compilation: Compilation, lowered: Lowered) => Obstacle | undefined;

/** One way to do the rest of a job in compiled code. */
export interface Strategy extends Pass {
  readonly objection?: Objection;
  /** Its first use of the runner must be on its own pass, with nothing of the user's run before, and no break. */
  run(runner: Runner): Steps;
}

/** One call of one of the five loops. It can start in V8, and move to compiled code at any item. */
export interface Job extends Pass {
  /** The arrays that it uses besides what the body reaches, and a `combine` that is more than an operator. */
  readonly data?: readonly object[];
  readonly combine?: AnyFunction;
  /** The pass that is its one strategy, if it has no other. */
  readonly only?: Pass;
  /** It is one of abreast's own steps within a call. */
  readonly isStep?: boolean;
  inV8(from: number, to: number): void;
  /** Best first. One may take a buffer, so it is made only once those before it have been refused. */
  strategies(from: number): Iterable<Strategy>;
}

/** A job, and the way to its result once it has run. */
export interface Work<T = unknown> {
  readonly job: Job;
  result(): T;
}

/** For code outside any item that calls an `associative` combine, which must see the captures of the call too. */
export function asCaptured<T>({ loop: { supervisor, body, options } }: Pass, run: () => T): T {
  if (!supervisor?.snapshot || !options.associative) return run();
  let value!: T;
  supervisor.snapshot.inV8(() => (value = run()), body);
  return value;
}

/** `owner` is the user's own loop, which the pass may be a wrapper of. */
export function runPlainly({ loop, site }: Pass, owner: Pass, from: number, to: number): void {
  const run = site.plainLoop(loop, owner.site);
  const snapshot = loop.supervisor?.snapshot;
  if (!snapshot) run(loop, from, to);
  else if (from < to) snapshot.inV8(() => run(loop, from, to), owner.loop.body);
}

/** The job of calling a pass's function for each of its items. */
export function plainJob(pass: Pass, owner = pass, only?: Pass): Job {
  return {
    only,
    // Spreading a job is quick only where that adds no key.
    data: undefined,
    combine: undefined,
    isStep: false,
    loop: owner.loop,
    site: owner.site,
    inV8: (from, to) => runPlainly(pass, owner, from, to),
    strategies: (from) => [{ ...pass, run: (runner) => runner(pass, from) }],
  };
}

/** In milliseconds. */
const BETWEEN_LOOKS = 0.01;
/** Cheap items may be followed by dear ones. */
const MOST_UNWATCHED = 64;

/** Runs items in V8, and offers breaks between them. */
export function* leaveToV8(job: Pick<Job, 'loop' | 'inV8'>, from: number, to: number): Steps {
  if (!job.loop.supervisor) return job.inV8(from, to);
  while ((from = runUntilDue(job, from, to)) < to) yield;
}

/** A timeout reads the clock after every item. Otherwise that would be most of the time of a cheap one. */
export function runUntilDue({ loop, inV8 }: Pick<Job, 'loop' | 'inV8'>, from: number, to: number): number {
  const supervisor = loop.supervisor!;
  const { signal, timeout } = supervisor.controls;
  for (let stretch = 1, before = performance.now(); from < to;) {
    const until = Math.min(to, from + stretch);
    if (!signal) inV8(from, (from = until));
    else
      do inV8(from, ++from);
      while (from < until && !signal.aborted);
    const now = performance.now();
    if (supervisor.isDue(now)) break;
    if (timeout === undefined) stretch = now - before < BETWEEN_LOOKS ? Math.min(2 * stretch, MOST_UNWATCHED) : 1;
    before = now;
  }
  supervisor.advance(loop, from);
  return from;
}
