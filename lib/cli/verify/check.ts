/**
 * Checks one call of a loop: saves what it can reach, runs it compiled, puts everything back, and runs it in V8. The
 * program goes on with V8's results. Nothing that cannot be put back, such as output, is done twice.
 */
import { isMainThread } from 'node:worker_threads';
import { differenceOfOutcomes, outcomeOf, unwrap, type Outcome } from '../../difference';
import { builtinName } from '../../dispatch/builtins';
import type { AnyFunction } from '../../dispatch/closure';
import { bufferOfView, isSharedMemory } from '../../dispatch/intrinsics';
import type { Job, Work } from '../../dispatch/job';
import { kernelsOf, type Prepared, type Ready } from '../../dispatch/kernels';
import { runNatively } from '../../dispatch/native';
import { Plan } from '../../dispatch/plan';
import { grant } from '../../dispatch/preview';
import { Call } from '../../dispatch/reading';
import { complete, notePlan, withoutCompiling } from '../../dispatch/run';
import { atOnce } from '../../dispatch/steps';
import { deviceOf } from '../../dispatch/gpu/choice';
import { cpuTarget } from '../../dispatch/targets';
import { placeOfCall } from '../../dispatch/warning';
import { KernelError } from '../../errors';
import type { CallRecord } from './record';
import { State, type Named } from './state';

type Findings = Pick<CallRecord, 'times' | 'difference' | 'skipped'>;

const FORCED = { mayCompile: true, forced: true, timeInV8: Infinity, allowance: Infinity };
const IRREVERSIBLE = Symbol('An item was about to run code that was not compiled');

const warmSites = new WeakSet<object>();

/** Compiles a job without launching it. `from` items have run in V8, to show the compiler what they capture. */
function prepare(job: Job): { from: number; ready?: Ready } {
  const call = new Call(Infinity, Infinity);
  for (let from = 0; from < job.loop.total; from++) {
    let prepared!: Prepared;
    for (const strategy of job.strategies(from)) {
      const order = { loop: strategy.loop, objection: strategy.objection, call, target: cpuTarget(), mayCompile: true };
      if ((prepared = atOnce(kernelsOf(strategy).prepare(order))).kind !== 'refused') break;
    }
    if (prepared.kind !== 'wishes') return { from, ready: prepared.kind === 'ready' ? prepared : undefined };
    grant(job, call, prepared.wishes, from);
  }
  return { from: job.loop.total };
}

function reasonToSkip({ loop, combine }: Job, { variant, reading: { shapes } }: Ready): string | undefined {
  if (variant.lowered.drawsRandom) return 'it draws from `Math.random`. `random(seed, i)` can be compared';
  if (combine && !loop.options.associative && !shapes.has(combine))
    return 'its `combine` runs in V8, and may have effects';
  if (!isMainThread && [...shapes.memories.values()].some((view) => isSharedMemory(bufferOfView(view))))
    return 'it uses memory that other threads share';
  return undefined;
}

/** The built-ins that V8 runs for an item without putting the loop in order, and that cannot be repeated. */
const isOutside = (object: object): boolean =>
  typeof object === 'function' && /^(console\.|Date\.now)/.test(builtinName(object as AnyFunction) ?? '');

function timed<T>(run: () => T): [Outcome<T>, number] {
  const started = performance.now();
  return [outcomeOf(run), performance.now() - started];
}

class Check {
  plan: Plan;
  findings: Findings = {};
  private hasCompiled = false;

  constructor(
    private readonly work: Work,
    /** Makes the same work anew. */
    private readonly make: () => Work,
    private readonly given: readonly Named[],
  ) {
    this.plan = new Plan(placeOfCall(work.job.loop));
  }

  run(): unknown {
    const { work } = this;
    const { from, ready } = prepare(work.job);
    const skipped = ready && reasonToSkip(work.job, ready);
    this.findings = { skipped };
    if (!ready || skipped) return this.compiled(work, from);

    const state = new State(ready.variant.lowered, ready.reading, this.given);
    const mayBeIrreversible = ready.variant.compilation.hasOpaqueBails || ready.reading.shapes.objects.some(isOutside);
    const onBail = (): void => {
      if (mayBeIrreversible) throw IRREVERSIBLE;
    };
    const trial = (): [Outcome<unknown>, number, unknown[]] => {
      const [outcome, time] = timed(() => this.compiled(this.make(), 0, onBail));
      const contents = state.read();
      state.restore();
      return [outcome, time, contents];
    };
    const first = trial();
    // The time that counts is without compiling, and without starting threads.
    const isCold = this.hasCompiled || !warmSites.has(work.job.site);
    const [actual, compiled, contents] = isCold && 'returned' in first[0] ? trial() : first;
    warmSites.add(work.job.site);
    if ('threw' in actual && actual.threw instanceof KernelError) throw actual.threw;
    if ('threw' in actual && actual.threw === IRREVERSIBLE) {
      this.findings = { skipped: 'some items log, or run other code whose effects cannot be undone' };
      return this.compiled(work, from);
    }

    const [expected, v8] = timed(() => withoutCompiling(() => complete(this.make())));
    const difference =
      differenceOfOutcomes(expected, actual) ?? ('threw' in expected ? undefined : state.differenceOf(contents));
    this.findings =
      'threw' in expected && !difference
        ? { skipped: "it throws V8's error, and later items may or may not have run" }
        : { times: { v8, compiled }, difference };
    if (from === 0) return unwrap(expected);
    // Both of those runs repeated the first items.
    state.restore();
    work.job.inV8(from, work.job.loop.total);
    return work.result();
  }

  private compiled({ job, result }: Work, from: number, onBail?: () => void): unknown {
    const plan = (this.plan = new Plan(this.plan.place));
    const onGpu = deviceOf(job.loop) === 'gpu';
    const { reached, compileTime } = atOnce(runNatively(job, from, { ...FORCED, plan, onGpu, onBail }));
    this.hasCompiled = compileTime > 0;
    job.inV8(reached, job.loop.total);
    return result();
  }
}

/** Gives what the call gives, or throws what it throws. */
export function checkCall(make: () => Work, given: readonly Named[], report: (record: CallRecord) => void): unknown {
  const work = make();
  const check = new Check(work, make, given);
  try {
    return check.run();
  } finally {
    const { plan, findings } = check;
    const { independent = false } = work.job.loop.options;
    const words = String(plan).split('\n')[0].slice(`${plan.place}: `.length);
    notePlan(plan);
    if (work.job.loop.total > 0) report({ ...plan, plan: words, independent, ...findings });
  }
}
