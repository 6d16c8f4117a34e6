/**
 * Chooses the engine. A loop starts in V8, which measures it, and moves to compiled code once that is sure to pay:
 * when the time spent there and the time still ahead come to what compiling costs. All times are in milliseconds.
 */
import { deviceOf } from './gpu/choice';
import { hasGpu } from './gpu/device';
import { mayHaveResidents, residentOf } from './gpu/residents';
import { leaveToV8, runUntilDue, type Job, type Work } from './job';
import { log } from './log';
import { roundTrips } from './mirrors';
import type * as Native from './native';
import { Plan } from './plan';
import type { PromiseCall } from './promised/call';
import { settings } from './settings';
import type { Site } from './site';
import { atOnce, type Steps } from './steps';
import { clockOf } from './supervisor';
import { placeOfCall } from './warning';

/** From the first calls of `bench/`. */
const COMPILE_TIME = 25;
/** Half of what compiled code saves goes towards compiling again, for a call of another kind. That call pays the rest. */
const MOST_SAVINGS = 0.8 * COMPILE_TIME;
/** Loading the compiler and LLVM, and connecting to the inspector. */
const START_UP_TIME = 45;
/** Until a body has run this long, V8 has not optimised it, and it looks many times slower than it will be. */
const WARM_UP_TIME = 8;
/**
 * A large body takes longer still, and looks up to this many times slower meanwhile. So compiling may cost this many
 * times what V8 has had, or that share of what lies ahead.
 */
const MOST_STAKE = 8;
const LEAST_OVERHEAD = 0.002;
/** Each call in V8 takes this share of its time off what compiled code was seen to cost, which pays for another try. */
const FORGETTING = 0.02;
/** A short launch is mostly the waking of threads, and says nothing of one that is over this many times as long. */
const TRUSTED_GROWTH = 4;
/** Compiled code is seldom more than this many times faster than V8, which keeps a stale estimate of V8 in check. */
const MOST_SPEED_UP = 400;
/** V8 may have been timed cold. For a call this short, each run in compiled code lowers that figure, until V8 is tried again. */
const CLOSE_CALL = 0.05;
const DOUBT = 0.005;
/** Each stretch in V8 is this many times the last, and aims to be no longer than `LONGEST_STRETCH`. */
const GROWTH = 8;
const LONGEST_STRETCH = 1;
/** A loop that looks shorter than this runs in one stretch. */
const BRIEF = 0.02;
/** Reading the clock would be much of a loop shorter than this, so only one call in so many does. */
const TINY = 0.002;
const TIMED_EVERY = 32;
/** A promise call with items shorter than this can afford to run them on the event loop's thread. */
const SHORT_ITEM = 0.05;
/** One that looks shorter than this runs there at once, without reading its captures. So does one of a few items. */
const PROMPT = 0.25;
const FEW_ITEMS = 2048;
/** Looking for device arrays reads the captures, which would be much of a call shorter than this. */
const WORTH_A_LOOK = 0.5;

const UNSAMPLED = { mayCompile: true, forced: false, plan: undefined, timeInV8: Infinity, allowance: Infinity };

let native: typeof Native | undefined;
/** Where `explain` is collecting plans. */
let plans: Plan[] | undefined;
let staysInV8 = false;

// eslint-disable-next-line @typescript-eslint/no-require-imports -- most programs never compile, and need not load it
const loadNative = (): typeof Native => (native ??= require('./native') as typeof Native);

function* runNatively(job: Job, from: number, manner: Native.Manner): Steps<number> {
  const attempt = loadNative().runNatively(job, from, manner);
  const started = clockOf(job.loop);
  const outcome = yield* attempt;
  learn(job, from, manner, outcome, clockOf(job.loop) - started);
  return outcome.reached;
}

function learn(
  { site, loop }: Job,
  from: number,
  manner: Pick<Native.Manner, 'mayCompile' | 'allowance'>,
  outcome: Native.Costs,
  spent: number,
): void {
  const { wasCompiled, wasUncounted, overhead, compileTime } = outcome;
  const warmUp = wasCompiled ? Math.min(site.copyWarmUp, 0.75 * outcome.copyTime) : 0;
  const copyTime = outcome.copyTime - warmUp;
  if (warmUp > 0) site.copyWarmUp /= 2;
  site.hasTried = true;
  // Code that is too large to repay compiling yet keeps its credit, and waits for more.
  const isPutOff = !wasCompiled && compileTime > manner.allowance;
  site.compileTime = isPutOff ? compileTime : 0;
  // What was spent on getting ready is set against the time in V8, and a failure waits twice as long to try again.
  if (!isPutOff)
    site.credit =
      Math.min(site.credit, manner.mayCompile && !site.isWarm ? 0 : Infinity) - overhead * (wasCompiled ? 1 : 2);
  site.isWarm = wasCompiled && !wasUncounted;
  site.copies = copyTime > LONGEST_STRETCH;
  // A sample that includes compiling, or a collection, counts for little.
  site.overhead = Math.max(copyTime, Math.min(overhead, 1.5 * site.overhead + LEAST_OVERHEAD));
  if (wasCompiled && loop.total > from) {
    const perItem = (spent - overhead) / (loop.total - from);
    const saved = Math.max(0, (loop.total - from) * (site.timePerItem - perItem));
    site.credit = Math.max(site.credit, Math.min(site.credit + saved / 2, MOST_SAVINGS));
    const most = copyTime > 0 ? Infinity : 1.5 * site.nativeTimePerItem + 0.25 * site.timePerItem;
    site.nativeTimePerItem = Math.min(perItem, most);
    site.nativeItems = loop.total - from;
    site.timePerItem = Math.min(site.timePerItem, perItem * MOST_SPEED_UP);
    if (loop.total * site.timePerItem < CLOSE_CALL) site.timePerItem *= 1 - DOUBT;
  }
}

function ranDirectly(job: Job): boolean {
  const { site, loop, only } = job;
  const { total } = loop;
  if (!site.direct || !only || total === 0) return false;
  if (!loop.options.ensure && deviceOf(loop) !== 'gpu' && !repaysOverhead(site, total)) return false;
  if (total * site.nativeTimePerItem + site.overhead < 2 * TINY && ++site.untimedLaunches % TIMED_EVERY > 0)
    return native!.runDirectly(only, site.direct) !== undefined;
  const started = performance.now();
  const overhead = native!.runDirectly(only, site.direct, started);
  if (overhead === undefined) return false;
  const costs = { wasCompiled: true, overhead, copyTime: 0, compileTime: 0 };
  learn(job, 0, UNSAMPLED, costs, performance.now() - started);
  return true;
}

function repaysOverhead(site: Site, items: number): boolean {
  if (site.usesMirrors) return true;
  const nativeTime = Math.min(items, TRUSTED_GROWTH * site.nativeItems) * site.nativeTimePerItem;
  return items * site.timePerItem - nativeTime > 1.25 * Math.max(site.overhead, LEAST_OVERHEAD);
}

function stakeOf({ credit, timePerItem }: Site, items: number): number {
  return Math.max(MOST_STAKE * Math.max(credit, WARM_UP_TIME), (items * timePerItem) / MOST_STAKE);
}

function repaysCompiling(site: Site, items: number): boolean {
  if (site.compileTime > stakeOf(site, items)) return false;
  const isSettled = site.credit >= WARM_UP_TIME || site.hasTried;
  return (
    site.credit + (isSettled ? items * site.timePerItem : 0) >=
    Math.max(COMPILE_TIME, site.compileTime) + (native ? 0 : START_UP_TIME)
  );
}

/** Runs a job that is too short to time, and says whether it was one. */
function ranUntimed({ site, loop: { total }, inV8 }: Job): boolean {
  if (site.usesMirrors) return false;
  if (!(site.timePerItem > 0 && total * site.timePerItem < TINY && ++site.untimedCalls < TIMED_EVERY)) return false;
  inV8(0, total);
  return true;
}

/** Runs a job from the item `done` on, with no regard to `explain` or `ensure`. */
export function* runAdaptively(job: Job, done = 0): Steps {
  const { site, loop } = job;
  const { total, supervisor } = loop;
  site.untimedCalls = 0;
  let stretch = site.timePerItem === 0 ? 1 : Math.ceil(BRIEF / site.timePerItem);
  let lastRate = site.timePerItem || Infinity;
  let [looked, compiled] = [false, false];
  // Copying makes the choice close, so V8 keeps a share of the items, in case it has warmed up since it was timed.
  const owed = site.copies && !site.usesMirrors ? Math.ceil(FORGETTING * total) : 0;
  while (done < total) {
    if (!compiled && done >= owed && repaysOverhead(site, total - done)) {
      const mayCompile = repaysCompiling(site, total - done);
      if (mayCompile || (site.isWarm && !looked)) {
        if (!site.isWarm)
          log(
            'a loop with about %s ms ahead of it in V8 is worth compiling',
            ((total - done) * site.timePerItem).toFixed(1),
          );
        const timeInV8 = (total - done) * site.timePerItem;
        const allowance = Math.min(site.credit + timeInV8, stakeOf(site, total - done));
        done = yield* runNatively(job, done, { mayCompile, forced: false, plan: undefined, timeInV8, allowance });
        if (done === total) return;
        [looked, compiled] = [true, mayCompile && site.compileTime === 0];
      }
    }
    const until = compiled ? total : Math.min(done < owed ? owed : total, done + stretch);
    const started = clockOf(loop);
    const { count } = roundTrips;
    if (supervisor) yield* leaveToV8(job, done, until);
    else job.inV8(done, until);
    site.usesMirrors ||= roundTrips.count !== count;
    const spent = clockOf(loop) - started;
    site.credit += spent;
    // One stretch may have met a collection, or lost its core.
    site.timePerItem = Math.min(spent / (until - done), lastRate);
    lastRate = spent / (until - done);
    stretch = Math.ceil(Math.min(stretch * GROWTH, LONGEST_STRETCH / lastRate));
    done = until;
    if (supervisor && done < total) yield;
  }
  site.overhead = Math.max(0, site.overhead - FORGETTING * total * site.timePerItem);
  site.nativeTimePerItem = Math.max(0, site.nativeTimePerItem - FORGETTING * site.timePerItem);
}

/** Whether V8 may run items to measure them. Nothing can interrupt an item there. */
function maySample({ loop: { supervisor }, site, combine }: Job): boolean {
  if (!supervisor || (site.hasShortItems && !combine)) return true;
  return !supervisor.mayStop && (!supervisor.isAsync || (site.timePerItem > 0 && site.timePerItem < SHORT_ITEM));
}

function isPrompt({ loop: { supervisor, total }, site }: Job): boolean {
  const isShort = site.timePerItem > 0 ? total * site.timePerItem < PROMPT : total <= FEW_ITEMS;
  return isShort && (supervisor as PromiseCall).ticket.isAlone;
}

/** Runs items until the first break is due, as nothing can change their captures before it. Gives how many have run. */
function runPromptly(job: Job): number {
  const { site, loop } = job;
  const started = performance.now();
  const done = runUntilDue(job, 0, loop.total);
  const spent = performance.now() - started;
  site.credit += spent;
  if (done > 0) site.timePerItem = Math.min(spent / done, 2 * site.timePerItem || Infinity);
  return done;
}

/** Data that is on the GPU already decides for it. A short loop that had none is not searched until it slows down. */
function mayUseResidents({ site, loop, data = [] }: Job): boolean {
  if (!mayHaveResidents() || deviceOf(loop) === 'cpu') return false;
  if (deviceOf(loop) === 'gpu' || site.hadResidents !== false) return true;
  const time = loop.total * (site.isWarm ? site.nativeTimePerItem : site.timePerItem);
  return time > WORTH_A_LOOK || loop.args.some(residentOf) || data.some(residentOf);
}

export function* stepsOf(job: Job): Steps {
  const { loop } = job;
  const { supervisor, total } = loop;
  settings();
  if (staysInV8 && !supervisor?.isAsync) return yield* leaveToV8(job, 0, total);
  const plan = plans && new Plan(placeOfCall(loop));
  if (plan) plans!.push(plan);
  const forced = plan !== undefined || loop.options.ensure !== undefined;
  const device = deviceOf(loop);
  let onGpu = device === 'gpu';
  const seeksResidents = device === 'auto' && (forced ? mayHaveResidents() : mayUseResidents(job)) && hasGpu();
  let samples = !forced && (total === 0 || (!onGpu && maySample(job)));
  let from = 0;
  if (samples && !seeksResidents && supervisor?.isAsync && isPrompt(job) && (from = runPromptly(job)) === total) return;
  if (supervisor?.isAsync || seeksResidents || (!forced && !samples && !onGpu)) {
    const seen = yield* loadNative().preview(job, from);
    from = seen.reached;
    if (seeksResidents) onGpu = job.site.hadResidents = seen.hasResidents;
    samples = !forced && !onGpu && (samples || seen.hasShortItems);
  }
  if (samples) return yield* runAdaptively(job, from);
  yield* leaveToV8(job, yield* runNatively(job, from, { ...UNSAMPLED, forced, plan, onGpu }), total);
}

/** Does the work of a blocking call. */
export function complete<T>({ job, result }: Work<T>): T {
  const { supervisor, options } = job.loop;
  if (supervisor) return supervisor.run(stepsOf(job), result);
  const isOrdinary = !plans && !staysInV8;
  const hasRun = isOrdinary && ((!options.ensure && !mayUseResidents(job) && ranUntimed(job)) || ranDirectly(job));
  if (!hasRun) atOnce(stepsOf(job));
  return result();
}

/** Calls `run`, with each loop in it left to V8 whatever its options say. */
export function withoutCompiling<T>(run: () => T): T {
  const outer = staysInV8;
  staysInV8 = true;
  try {
    return run();
  } finally {
    staysInV8 = outer;
  }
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

/** For a loop that was compiled by other means, which `explain` must still see. */
export function notePlan(plan: Plan): void {
  plans?.push(plan);
}
