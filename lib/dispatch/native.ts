/** The way of a call that is worth compiling. This file, and the compiler behind it, load when the first one comes. */
import { addon } from '../addon';
import type { Obstacle } from '../compiler/obstacle';
import { KernelError } from '../errors';
import { Kernels, llvmFor, PASSES, type Variant } from './kernels';
import { launch, type Crew } from './launch';
import { log } from './log';
import type { Loop } from './loop';
import { machine, targetOf } from './machine';
import { Plan, type PlanTarget } from './plan';
import { settings } from './settings';
import type { Site } from './site';
import { explanation, placeOfCall, warnOnce, type Setback } from './warning';

/** Compiled code is seldom more than this many times faster than V8, which keeps a stale estimate of V8 in check. */
const MOST_SPEED_UP = 200;

const MANY_BAILS: Obstacle = {
  cause: 'compiled code handed most of its items back',
  remedy: 'keep BigInts within 255 bits, and exceptions rare',
};

export interface Attempt {
  readonly site: Site;
  readonly loop: Loop;
  readonly mayCompile: boolean;
  /** `explain` or `ensure` asked for it, so the user needs no warning. */
  readonly forced: boolean;
  readonly plan: Plan | undefined;
}

function prepare({ site, loop, mayCompile }: Attempt): Variant | Obstacle | undefined {
  let target;
  try {
    target = targetOf(settings().simd ?? machine().levels[0]);
  } catch (error) {
    return { cause: 'the native addon did not load', remedy: (error as Error).message.replace(/\.$/, '') };
  }
  return (site.kernels ??= new Kernels()).prepare(loop, target, mayCompile);
}

function report({ site, loop, forced, plan }: Attempt, setback: Setback, obstacle: Obstacle): void {
  const text = explanation(setback, obstacle);
  log('a loop %s', text);
  plan?.notes.push(text);
  if (!forced) warnOnce(site, loop, setback, obstacle);
}

function refuse(loop: Loop, setback: Setback, obstacle: Obstacle): KernelError {
  const code = setback === 'runs in V8' ? 'ERR_KERNEL_NOT_NATIVE' : 'ERR_KERNEL_NOT_PARALLEL';
  return new KernelError(code, `The loop at ${placeOfCall(loop)} ${explanation(setback, obstacle)}`);
}

function describe(plan: Plan, variant: Variant): void {
  const { inOrder, lanes, notes } = variant.compilation;
  Object.assign(plan, { engine: 'cpu', parallel: !inOrder, lanes });
  plan.notes.push(...notes);
  const resolve = (name: PlanTarget) =>
    name === 'cpu' ? variant.request.target : targetOf(name === 'aarch64' ? 'neon' : name);
  Plan.attach(plan, {
    ir: (name) => llvmFor(variant, resolve(name)),
    assembly: (name) => addon().assemble(llvmFor(variant, resolve(name)), resolve(name), PASSES),
  });
}

function crewFor({ loop: { options }, forced }: Attempt): Crew {
  const threads = options.threads ?? settings().threads ?? machine().cores;
  return {
    threads,
    insists: forced || options.threads !== undefined,
    openMp: (options.executor ?? settings().executor) === 'openmp',
  };
}

/** Returns how far it got. The rest is V8's. */
function runFrom(attempt: Attempt, first: Variant, from: number): number {
  const { site, loop, plan } = attempt;
  const crew = crewFor(attempt);
  let variant: Variant | Obstacle | undefined = first;
  let respite = 0;
  while (from < loop.total && variant && 'code' in variant) {
    const { threads, reached, bailed } = launch(variant, from, loop.total, crew);
    if (plan) plan.threads = Math.max(plan.threads, threads);
    const launched = reached - from;
    from = reached;
    if (!bailed) continue;

    const inV8 = site.plainLoop(loop);
    let count = 0;
    for (const item of bailed) {
      count++;
      if (plan) plan.bailed++;
      inV8(loop, item, item + 1);
    }
    log('%d of %d items went to V8', count, launched);
    if (variant.compilation.inOrder) {
      // Coming back costs a capture, so V8 keeps twice as many items after each bail.
      const until = Math.min(loop.total, from + respite);
      inV8(loop, from, until);
      [from, respite] = [until, 2 * respite + 1];
    } else if (2 * count > launched && !attempt.forced) {
      report(attempt, 'runs in V8', MANY_BAILS);
      site.isWarm = false;
      site.credit = -site.timePerItem * loop.total * MOST_SPEED_UP;
      break;
    }
    // V8 may have changed any capture, or taken a buffer away.
    if (from < loop.total) variant = prepare({ ...attempt, mayCompile: false });
  }
  return from;
}

/** Runs what it can of the items from `from` on in compiled code, and returns the first that is left. */
export function runNatively(attempt: Attempt, from: number): number {
  const { site, loop, plan } = attempt;
  const { ensure } = loop.options;
  const started = performance.now();
  const prepared = prepare(attempt);
  const spent = performance.now() - started;
  site.isWarm = prepared !== undefined && 'code' in prepared;
  // A sample that includes compiling, or a collection, would keep the site in V8 for good.
  site.overhead = Math.min(spent, 2 * site.overhead + 0.01);
  site.credit -= spent;
  if (!prepared) return from;

  if ('cause' in prepared) {
    if (ensure) throw refuse(loop, 'runs in V8', prepared);
    report(attempt, 'runs in V8', prepared);
    site.credit = Math.min(site.credit, 0) - spent;
    return from;
  }
  const { inOrder, lanes, preconditions } = prepared.compilation;
  if (inOrder && ensure === 'parallel') throw refuse(loop, 'runs in order', inOrder);
  if (inOrder) report(attempt, 'runs in order', inOrder);
  if (plan) describe(plan, prepared);
  log('%d items run compiled, on %d lanes', loop.total - from, lanes);

  const perItem = preconditions.positionsPerItem;
  const reached = runFrom(attempt, prepared, from);
  site.timePerItem = Math.min(site.timePerItem, (prepared.timePerPosition ?? Infinity) * perItem * MOST_SPEED_UP);
  return reached;
}
