/** The way of a call that is worth compiling. This file, and the compiler behind it, load when the first one comes. */
import type { Obstacle } from '../compiler/obstacle';
import { isBlockCoverageOn } from './closure';
import { directOf } from './direct';
import { gpuLaunches } from './gpu/lazy';
import { deviceOf, Devices } from './gpu/choice';
import { GPU_TARGET } from './gpu/device';
import { leaveToV8, runPlainly, type Job, type Pass, type Runner, type Strategy } from './job';
import { kernelsOf, type Prepared, type Ready } from './kernels';
import { crewOf, launch } from './launch';
import { log } from './log';
import type { Plan } from './plan';
import { grant } from './preview';
import { takePlace } from './promised/place';
import { withSameDraws } from './random';
import { Call, type Reading } from './reading';
import type { Steps } from './steps';
import { clockOf } from './supervisor';
import { cpuTargetOrObstacle, describe } from './targets';
import { arenaOf, learnFromArena } from './transfers/arenas';
import { resultsOf } from './transfers/results';
import { errorFor, explanation, warnOnce, type Setback } from './warning';

export { runDirectly } from './direct';
export { preview } from './preview';

const MANY_BAILS: Obstacle = {
  cause:
    'compiled code handed most of its items back, as it does for a log, a very wide BigInt or a very long local array',
  remedy: 'keep such items rare',
};

export interface Manner {
  readonly mayCompile: boolean;
  /** `explain` or `ensure` asked for it, so the user needs no warning. */
  readonly forced: boolean;
  readonly plan: Plan | undefined;
  /** The milliseconds that the remaining items would take there. */
  readonly timeInV8: number;
  /** The milliseconds that compiling may take. */
  readonly allowance: number;
  /** The GPU is to have it if it can, whatever that costs. */
  readonly onGpu?: boolean;
  /** Is called before V8 runs an item that was handed back. What it throws ends the call. */
  readonly onBail?: () => void;
}

export interface Outcome {
  /** The first item that has not run. */
  readonly reached: number;
  readonly wasCompiled: boolean;
  /** It ran compiled under V8's coverage, for `explain`. Later calls must not follow it there. */
  readonly wasUncounted?: boolean;
  /** The milliseconds that went on getting ready. */
  readonly overhead: number;
}

class Attempt {
  readonly call: Call;
  /** Prepared for the strategy that was chosen, and not yet launched. */
  private ready: Ready | undefined;
  /** While the GPU is to have the job: the milliseconds in which it has to beat the CPU. */
  private gpuTime: number | undefined;

  constructor(
    private readonly job: Job,
    private readonly manner: Manner,
  ) {
    this.call = new Call(manner.timeInV8, manner.allowance);
  }

  *run(start: number): Steps<Outcome> {
    const { job, call, manner } = this;
    const { loop, site } = job;
    const started = clockOf(loop);
    // V8's coverage would not count compiled items. `ensure` is still checked, and `explain` shows what would run.
    const isCovered = manner.mayCompile && !manner.plan && !site.isWarm && isBlockCoverageOn();
    if (isCovered) log('a loop stays in V8, for the sake of its coverage');
    if (isCovered && !manner.forced) return { reached: start, wasCompiled: false, overhead: 0 };
    const devices = deviceOf(loop) === 'auto' && !manner.onGpu ? (site.devices ??= new Devices()) : undefined;
    this.gpuTime = manner.onGpu ? Infinity : devices?.choose(job, start, manner.timeInV8);
    let from = start;
    let [strategy, prepared] = yield* this.choose(from);
    while (prepared.kind === 'wishes') {
      if (from === loop.total) return { reached: from, wasCompiled: false, overhead: 0 };
      grant(job, call, prepared.wishes, from++);
      [strategy, prepared] = yield* this.choose(from);
    }
    const overhead = clockOf(loop) - started;
    if (prepared.kind === 'refused') this.suffer('runs in V8', prepared.obstacle, prepared.reading);
    if (prepared.kind !== 'ready') return { reached: from, wasCompiled: false, overhead };

    const { inOrder, lanes, hasOpaqueBails } = prepared.variant.compilation;
    if (inOrder)
      this.suffer('runs in order', hasOpaqueBails ? inOrder : (strategy.carrying ?? inOrder), prepared.reading);
    if (isCovered) return { reached: from, wasCompiled: false, overhead };
    if (manner.plan) describe(manner.plan, prepared.variant);
    log('%d items run compiled, on %d lanes', loop.total - from, lanes);
    this.ready = prepared;
    site.usesMirrors = prepared.variant.compilation.mirrored !== undefined;
    site.direct = job.only && !manner.plan ? directOf(job.only, prepared) : undefined;
    const launched = performance.now();
    yield* strategy.run((pass, first, onV8) => this.runPass(pass, first, strategy, onV8));
    devices?.[this.gpuTime === undefined ? 'noteCpu' : 'noteGpu'](loop.total - from || 1, performance.now() - launched);
    return { reached: loop.total, wasCompiled: true, overhead, wasUncounted: manner.plan && isBlockCoverageOn() };
  }

  private *choose(from: number): Steps<[Strategy, Prepared]> {
    const { job } = this;
    let choice!: [Strategy, Prepared];
    for (const strategy of job.strategies(from)) {
      choice = [strategy, yield* this.prepare(strategy, strategy, this.manner.mayCompile)];
      if (choice[1].kind !== 'refused') break;
    }
    const prepared = choice[1];
    if (prepared.kind === 'refused' && this.leavesGpu(prepared.obstacle)) return yield* this.choose(from);
    // The data may have turned out to hold more classes, with methods of their own, than the call's first look showed.
    if (prepared.kind !== 'ready' || !prepared.loader || !job.loop.supervisor?.snapshot || job.isStep) return choice;
    const waited = yield* takePlace(job, { lowered: prepared.variant.lowered, reading: prepared.reading });
    if (waited) this.call.closures?.clear();
    return waited ? yield* this.choose(from) : choice;
  }

  private *prepare(pass: Pass, { objection }: Strategy, mayCompile: boolean): Steps<Prepared> {
    const target = cpuTargetOrObstacle();
    if ('cause' in target) return { kind: 'refused', obstacle: target };
    const order = { loop: pass.loop, call: this.call, objection };
    if (this.gpuTime === undefined) return yield* kernelsOf(pass).prepare({ ...order, target, mayCompile });
    return yield* kernelsOf(pass).prepare({ ...order, target: GPU_TARGET, mayCompile: true });
  }

  /** Gives the rest of the job to the CPU, and says whether it was the GPU's. */
  private leavesGpu({ cause }: Obstacle): boolean {
    if (this.gpuTime === undefined) return false;
    this.gpuTime = undefined;
    this.job.site.devices?.noteRefusal();
    log('a loop leaves the GPU, because %s', cause);
    this.manner.plan?.notes.push(`does not run on the GPU, because ${cause}`);
    return true;
  }

  /** Throws if the caller ruled this setback out. */
  private suffer(setback: Setback, obstacle: Obstacle, reading?: Reading): void {
    const { loop, site } = this.job;
    const { ensure } = loop.options;
    const complaint = { loop, setback, obstacle, objects: reading?.shapes.objects };
    if (ensure === 'parallel' || (ensure && setback === 'runs in V8')) throw errorFor(complaint);
    const text = explanation(setback, obstacle);
    log('a loop %s', text);
    this.manner.plan?.notes.push(text);
    if (!this.manner.forced) warnOnce(site, complaint);
  }

  private *runPass(pass: Pass, start: number, strategy: Strategy, onV8: Parameters<Runner>[2]): Steps {
    const { job, call } = this;
    const { loop } = pass;
    const plainly = (from: number, to: number): void => runPlainly(pass, job, from, to);
    function* inV8(from: number, to: number, run = plainly): Steps {
      // It may change any capture, or take a buffer away.
      if (from < to) call.closures?.clear();
      if (!onV8) return yield* leaveToV8({ loop, inV8: run }, from, to);
      for (let item = from; item < to; item++) {
        yield* onV8(item);
        run(item, item + 1);
        if (loop.supervisor) yield;
      }
    }
    let [from, respite] = [start, 0];
    // Each pass of a job has its own items, which must not repeat each other's draws.
    if (!this.ready) call.reseed();
    while (from < loop.total) {
      if (!this.ready) yield;
      const ready = this.ready ?? (yield* this.prepare(pass, strategy, respite === 0));
      this.ready = undefined;
      if (ready.kind === 'refused' && this.leavesGpu(ready.obstacle)) continue;
      if (ready.kind !== 'ready') break;
      if (this.manner.plan?.engine === 'gpu' && this.gpuTime === undefined) describe(this.manner.plan, ready.variant);
      const { compilation, lowered } = ready.variant;
      const { items } = arenaOf(lowered.transfers, loop.total);
      const to = Math.min(compilation.sparesLastItem ? loop.total - 1 : loop.total, from + items);
      if (from === to) break;

      const redrawing = (item: number): void => withSameDraws(call.seed, item, () => plainly(item, item + 1));
      const finishItem = (item: number): Steps => inV8(item, item + 1, lowered.drawsRandom ? redrawing : plainly);
      const finished = yield* this.launchAndFinish(ready, from, to, finishItem);
      if ('cause' in finished) {
        if (this.leavesGpu(finished)) continue;
        if (this.manner.plan && from === start)
          Object.assign(this.manner.plan, { engine: 'js', parallel: false, lanes: 1 });
        this.suffer('runs in V8', finished);
        break;
      }
      const { reached, bailed } = finished;
      const launched = reached - from;
      from = reached;
      if (bailed > 0) log('%d of %d items went to V8', bailed, launched);
      if (bailed > 0 && compilation.inOrder) {
        // Coming back costs a capture, so V8 keeps twice as many items after each bail.
        const until = Math.min(loop.total, from + respite);
        yield* inV8(from, until);
        [from, respite] = [until, 2 * respite + 1];
      } else if (2 * bailed > launched && !this.manner.forced && !this.leavesGpu(MANY_BAILS)) {
        this.suffer('runs in V8', MANY_BAILS);
        break;
      }
    }
    this.ready = undefined;
    if (from < loop.total) yield* inV8(from, loop.total);
  }

  private *launchAndFinish(
    ready: Ready,
    from: number,
    to: number,
    finishItem: (item: number) => Steps,
  ): Steps<{ reached: number; bailed: number } | Obstacle> {
    const launched = yield* this.gpuTime === undefined
      ? launch(ready, from, to, crewOf(this.job.loop, this.manner.forced))
      : gpuLaunches().launchOnGpu(ready, from, to, (this.gpuTime * (to - from)) / ready.reading.loop.total);
    if ('cause' in launched) return launched;
    const { threads, reached, bailed, updates } = launched;
    const { plan } = this.manner;
    if (plan) plan.threads = Math.max(plan.threads, threads);
    if (ready.loader) learnFromArena(ready.loader, reached - from);
    const results = ready.loader && resultsOf(ready.loader);
    const merge = (position: number): void => {
      while (updates.length > 0 && updates[0].position < position) {
        const { apply, target } = updates.shift()!;
        apply();
        if (target) results?.insistOn(target);
      }
    };
    const catchUp = (position: number): void => {
      merge(position);
      results?.writeStates();
    };
    // A histogram may be part of a table.
    merge(bailed ? 0 : Infinity);
    if (results) yield* results.writeTables();
    let count = 0;
    try {
      for (const item of bailed ?? []) {
        catchUp(item);
        count++;
        if (plan) plan.bailed++;
        this.manner.onBail?.();
        yield* finishItem(item);
        yield;
      }
    } finally {
      catchUp(Infinity);
    }
    return { reached, bailed: count };
  }
}

export type Costs = Omit<Outcome, 'reached'> & Pick<Call, 'copyTime' | 'compileTime'>;

/** Runs the items from `from` on in compiled code, if it can. */
export function* runNatively(job: Job, from: number, manner: Manner): Steps<Outcome & Costs> {
  const attempt = new Attempt(job, manner);
  const { reached, wasCompiled, wasUncounted, overhead } = yield* attempt.run(from);
  const { copyTime, compileTime } = attempt.call;
  return { reached, wasCompiled, wasUncounted, overhead, copyTime, compileTime };
}
