/** A look at a job before it runs, which lowers its body and compiles nothing. */
import { callersOf, obtain, type Wish } from './closure';
import type { Job } from './job';
import { kernelsOf, type Examined } from './kernels';
import { cpuTargetOrObstacle } from './targets';
import type { PromiseCall } from './promised/call';
import { takePlace } from './promised/place';
import { Snapshot } from './promised/snapshot';
import { Call } from './reading';
import type { Steps } from './steps';

export interface Preview {
  /** The first item that has not run. */
  readonly reached: number;
  readonly hasShortItems: boolean;
  readonly hasResidents: boolean;
}

/** Runs one item in V8, which may let the compiler see further. */
export function grant(job: Job, call: Call, wishes: readonly Wish[], item: number): void {
  const { body, supervisor } = job.loop;
  const run = (): void => job.inV8(item, item + 1);
  if (supervisor?.snapshot) supervisor.snapshot.inV8(run, body, wishes);
  else obtain(wishes, run, [body]);
  call.wished.push(...wishes);
  call.closures?.clear();
}

/** The first of the job's strategies that can be lowered, or else the last. */
function examine(job: Job, from: number, call: Call): Examined | undefined {
  let examined;
  for (const strategy of 'cause' in cpuTargetOrObstacle() ? [] : job.strategies(from)) {
    examined = kernelsOf(strategy).examine({ loop: strategy.loop, call });
    if (examined && (examined.reading.wishes.length > 0 || !('cause' in examined.lowered))) break;
  }
  return examined;
}

/** A promise call reads its captures here, with no break, and then waits for the earlier calls that are in its way. */
export function* preview(job: Job, from: number): Steps<Preview> {
  const { loop } = job;
  const promised = loop.supervisor?.isAsync ? (loop.supervisor as PromiseCall) : undefined;
  const snapshot = promised && (promised.snapshot = new Snapshot());
  if (promised && (!job.site.hasWarned || loop.options.ensure)) promised.callers = callersOf(loop.entry, 2);
  const call = new Call(Infinity, Infinity);
  for (let reached = from; ;) {
    call.closures?.clear();
    const examined = examine(job, reached, call);
    if (promised && (yield* takePlace(job, examined))) continue;
    if (examined?.reading.wishes.length && reached < loop.total) {
      grant(job, call, examined.reading.wishes, reached++);
      continue;
    }
    if (snapshot) snapshot.isRecording = false;
    const lowered = examined && !('cause' in examined.lowered) ? examined.lowered : undefined;
    return {
      reached,
      hasShortItems: lowered !== undefined && !lowered.hasLoops && !job.combine,
      hasResidents: Boolean(examined?.reading.shapes.residents.size),
    };
  }
}
