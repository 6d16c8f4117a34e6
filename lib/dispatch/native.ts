/** The way of a call that is worth compiling. This file, and the compiler behind it, load when the first one comes. */
import { addon } from '../addon';
import type { Obstacle } from '../compiler/obstacle';
import { isBlockCoverageOn, obtain } from './closure';
import type { Job, Pass, Strategy } from './job';
import { Kernels, llvmFor, PASSES, type Prepared, type Ready, type Variant } from './kernels';
import { launch, type Crew } from './launch';
import { log } from './log';
import { machine, targetOf } from './machine';
import { Plan, type PlanTarget } from './plan';
import { withSameDraws } from './random';
import { Call, type Reading } from './reading';
import { settings } from './settings';
import { arenaOf, learnFromArena } from './transfers/arenas';
import { resultsOf } from './transfers/results';
import { errorFor, explanation, warnOnce, type Setback } from './warning';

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
}

export interface Outcome {
  /** The first item that has not run. */
  readonly reached: number;
  readonly wasCompiled: boolean;
  /** The milliseconds that went on getting ready. */
  readonly overhead: number;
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

class Attempt {
  readonly call: Call;
  /** Prepared for the strategy that was chosen, and not yet launched. */
  private ready: Ready | undefined;

  constructor(
    private readonly job: Job,
    private readonly manner: Manner,
  ) {
    this.call = new Call(manner.timeInV8, manner.allowance);
  }

  run(start: number): Outcome {
    const { job, call } = this;
    const started = performance.now();
    if (this.manner.mayCompile && !this.manner.forced && isBlockCoverageOn()) {
      log('a loop stays in V8, whose coverage would not count compiled items');
      return { reached: start, wasCompiled: false, overhead: 0 };
    }
    let from = start;
    let [strategy, prepared] = this.choose(from);
    // Each round may let the compiler see further.
    while (prepared.kind === 'wishes') {
      if (from === job.loop.total) return { reached: from, wasCompiled: false, overhead: 0 };
      obtain(prepared.wishes, () => job.inV8(from, ++from), [job.loop.body]);
      call.wished.push(...prepared.wishes);
      call.closures.clear();
      [strategy, prepared] = this.choose(from);
    }
    const overhead = performance.now() - started;
    if (prepared.kind === 'refused') this.suffer('runs in V8', prepared.obstacle, prepared.reading);
    if (prepared.kind !== 'ready') return { reached: from, wasCompiled: false, overhead };

    const { inOrder, lanes, hasOpaqueBails } = prepared.variant.compilation;
    if (inOrder)
      this.suffer('runs in order', hasOpaqueBails ? inOrder : (strategy.carrying ?? inOrder), prepared.reading);
    if (this.manner.plan) describe(this.manner.plan, prepared.variant);
    log('%d items run compiled, on %d lanes', job.loop.total - from, lanes);
    this.ready = prepared;
    strategy.run((pass, first, onV8) => this.runPass(pass, first, strategy, onV8));
    return { reached: job.loop.total, wasCompiled: true, overhead };
  }

  private choose(from: number): [Strategy, Prepared] {
    let choice!: [Strategy, Prepared];
    for (const strategy of this.job.strategies(from)) {
      choice = [strategy, this.prepare(strategy, strategy, this.manner.mayCompile)];
      if (choice[1].kind !== 'refused') break;
    }
    return choice;
  }

  private prepare({ loop, site }: Pass, { objection }: Strategy, mayCompile: boolean): Prepared {
    let target;
    try {
      target = targetOf(settings().simd ?? machine().levels[0]);
    } catch (error) {
      return {
        kind: 'refused',
        obstacle: { cause: 'the native addon did not load', remedy: (error as Error).message.replace(/\.$/, '') },
      };
    }
    return (site.kernels ??= new Kernels()).prepare({ loop, call: this.call, target, mayCompile, objection });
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

  private crew(): Crew {
    const { options } = this.job.loop;
    return {
      threads: options.threads ?? settings().threads ?? machine().cores,
      insists: this.manner.forced || options.threads !== undefined,
      openMp: (options.executor ?? settings().executor) === 'openmp',
    };
  }

  private runPass(pass: Pass, start: number, strategy: Strategy, onV8?: (item: number) => void): void {
    const { loop, site } = pass;
    const { forced } = this.manner;
    const inV8 = (from: number, to: number): void => {
      // It may change any capture, or take a buffer away.
      if (from < to) this.call.closures.clear();
      if (!onV8) return site.plainLoop(loop, this.job.site)(loop, from, to);
      for (let item = from; item < to; item++) {
        onV8(item);
        site.plainLoop(loop, this.job.site)(loop, item, item + 1);
      }
    };
    let [from, respite] = [start, 0];
    // Each pass of a job has its own items, which must not repeat each other's draws.
    if (!this.ready) this.call.reseed();
    while (from < loop.total) {
      const ready = this.ready ?? this.prepare(pass, strategy, respite === 0);
      this.ready = undefined;
      if (ready.kind !== 'ready') break;
      const { inOrder, sparesLastItem } = ready.variant.compilation;
      const { items } = arenaOf(ready.variant.lowered.transfers, loop.total);
      const to = Math.min(sparesLastItem ? loop.total - 1 : loop.total, from + items);
      if (from === to) break;

      const { reached, bailed } = this.launchAndFinish(ready, from, to, inV8);
      const launched = reached - from;
      from = reached;
      if (bailed > 0) log('%d of %d items went to V8', bailed, launched);
      if (bailed > 0 && inOrder) {
        // Coming back costs a capture, so V8 keeps twice as many items after each bail.
        const until = Math.min(loop.total, from + respite);
        inV8(from, until);
        [from, respite] = [until, 2 * respite + 1];
      } else if (2 * bailed > launched && !forced) {
        this.suffer('runs in V8', MANY_BAILS);
        break;
      }
    }
    inV8(from, loop.total);
  }

  private launchAndFinish(
    ready: Ready,
    from: number,
    to: number,
    inV8: (from: number, to: number) => void,
  ): { reached: number; bailed: number } {
    const { threads, reached, bailed, updates } = launch(ready, from, to, this.crew());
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
    results?.writeTables();
    let count = 0;
    try {
      for (const item of bailed ?? []) {
        catchUp(item);
        count++;
        if (plan) plan.bailed++;
        const run = (): void => inV8(item, item + 1);
        if (ready.variant.lowered.drawsRandom) withSameDraws(this.call.seed, item, run);
        else run();
      }
    } finally {
      catchUp(Infinity);
    }
    return { reached, bailed: count };
  }
}

/** Runs the items from `from` on in compiled code, if it can. */
export function runNatively(job: Job, from: number, manner: Manner): Outcome & Pick<Call, 'copyTime' | 'compileTime'> {
  const attempt = new Attempt(job, manner);
  const outcome = attempt.run(from);
  const { copyTime, compileTime } = attempt.call;
  return { ...outcome, copyTime, compileTime };
}
