/** A promise call takes its place among the pending calls by what it is seen to use. */
import type { Job } from '../job';
import type { Examined } from '../kernels';
import type { Steps } from '../steps';
import { Claim } from './claims';
import type { PromiseCall } from './call';
import { claimReach } from './reach';
import type { Snapshot } from './snapshot';

function claimOf({ loop, data = [], combine }: Job, examined: Examined | undefined, snapshot: Snapshot): Claim {
  const claim = new Claim();
  const lowered = examined?.reading.wishes.length === 0 && !('cause' in examined.lowered) && examined.lowered;
  if (lowered) claim.addKernel(lowered, examined.reading);
  if (!lowered || lowered.leavesToV8) {
    // Code that was not compiled may write any field.
    snapshot.forgetFields();
    claimReach(claim, snapshot, [loop.body, ...loop.args, ...data, combine], true);
  } else if (combine) claimReach(claim, snapshot, [combine], false);
  return claim;
}

/**
 * Waits for the earlier calls that are in the way of what has been examined. If it says that there were any, they may
 * have changed the captures, which must be examined again.
 */
export function* takePlace(job: Job, examined: Examined | undefined): Steps<boolean> {
  const pending = job.loop.supervisor as PromiseCall;
  const snapshot = pending.snapshot!;
  const claim = claimOf(job, examined, snapshot);
  if (examined && !('cause' in examined.lowered)) {
    const own = new Claim();
    own.addKernel(examined.lowered, examined.reading);
    snapshot.forgetWrittenBy(own);
  }
  if (examined) pending.watch(examined.reading.shapes.objects);
  const blockers = yield* pending.ticket.enter(claim);
  for (const earlier of blockers) snapshot.forgetWrittenBy(earlier);
  if (blockers.some(({ isTotal }) => isTotal)) snapshot.forgetChanged();
  return blockers.length > 0;
}
