/**
 * Chooses the engine. A loop starts in V8, which measures it, and moves to compiled code once that is sure to pay:
 * when the time spent there and the time still ahead come to what compiling costs. All times are in milliseconds.
 */
import { log } from './log';
import type { Loop } from './loop';
import type * as Native from './native';
import { Plan } from './plan';
import { settings } from './settings';
import { siteOf, type Site } from './site';
import { placeOfCall } from './warning';

const COMPILE_TIME = 25;
/** Loading the compiler and LLVM, and connecting to the inspector. */
const START_UP_TIME = 45;
/** Until a body has run this long, V8 has not optimised it, and it looks many times slower than it will be. */
const WARM_UP_TIME = 8;
/** Compiled code must have this many times its overhead to win back. */
const MARGIN = 2;
const LEAST_OVERHEAD = 0.001;
/** Each stretch in V8 is this many times the last, and aims to be no longer than `LONGEST_STRETCH`. */
const GROWTH = 8;
const LONGEST_STRETCH = 1;
/** A loop that looks shorter than this runs in one stretch. */
const BRIEF = 0.02;

let native: typeof Native | undefined;
/** Where `explain` is collecting plans. */
let plans: Plan[] | undefined;

function runNatively(attempt: Native.Attempt, from: number): number {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- most programs never compile, and need not load it
  native ??= require('./native') as typeof Native;
  const wasWarm = attempt.site.isWarm;
  const reached = native.runNatively(attempt, from);
  if (attempt.mayCompile && !wasWarm) attempt.site.credit = Math.min(attempt.site.credit, 0);
  return reached;
}

function repaysOverhead(site: Site, ahead: number): boolean {
  return ahead > MARGIN * Math.max(site.overhead, LEAST_OVERHEAD);
}

function repaysCompiling(site: Site, ahead: number): boolean {
  const cost = COMPILE_TIME + (native ? 0 : START_UP_TIME);
  const isSettled = site.credit >= WARM_UP_TIME || site.kernels !== undefined;
  return site.credit + (isSettled ? ahead : 0) >= cost;
}

function runAdaptively(site: Site, loop: Loop): void {
  const { total } = loop;
  let done = 0;
  let stretch = site.timePerItem === 0 ? 1 : Math.ceil(BRIEF / site.timePerItem);
  let lastRate = site.timePerItem || Infinity;
  let [looked, compiled] = [false, false];
  while (done < total) {
    const ahead = (total - done) * site.timePerItem;
    if (!compiled && repaysOverhead(site, ahead)) {
      const mayCompile = repaysCompiling(site, ahead);
      if (mayCompile || (site.isWarm && !looked)) {
        if (mayCompile && !site.isWarm)
          log('a loop with about %s ms ahead of it in V8 is worth compiling', ahead.toFixed(1));
        [looked, compiled] = [true, mayCompile];
        done = runNatively({ site, loop, mayCompile, forced: false, plan: undefined }, done);
        continue;
      }
    }
    const until = compiled ? total : Math.min(total, done + stretch);
    const plainLoop = site.plainLoop(loop);
    const started = performance.now();
    plainLoop(loop, done, until);
    const spent = performance.now() - started;
    site.credit += spent;
    // One stretch may have met a collection, or lost its core.
    site.timePerItem = Math.min(spent / (until - done), lastRate);
    lastRate = spent / (until - done);
    stretch = Math.ceil(Math.min(stretch * GROWTH, LONGEST_STRETCH / lastRate));
    done = until;
  }
}

export function runLoop(loop: Loop): void {
  settings();
  const site = siteOf(loop);
  if (!plans && !loop.options.ensure) return runAdaptively(site, loop);
  const plan = plans && new Plan(placeOfCall(loop));
  if (plan) plans!.push(plan);
  const reached = runNatively({ site, loop, mayCompile: true, forced: true, plan }, 0);
  site.plainLoop(loop)(loop, reached, loop.total);
}

/** Calls `run`, compiling each loop in it whatever its size. */
export function collectPlans(run: () => unknown): Plan[] {
  const outer = plans;
  const collected = (plans = []);
  try {
    run();
  } finally {
    plans = outer;
    outer?.push(...collected);
  }
  return collected;
}
