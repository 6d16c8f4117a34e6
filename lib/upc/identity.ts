/** Which thread of which job this is. Outside `spmd` it is an MPI rank, or the only thread of a job of its own. */
import { workerData } from 'node:worker_threads';
import { mpi, startUnderLauncher } from './mpi';
import { pgas, type Thread } from './native';

export interface Membership {
  readonly job: number | 'mpi';
  readonly threads: number;
  readonly thread: number;
  /** How many its loops may use. */
  readonly cores: number;
  readonly url: string;
  readonly data: unknown;
}

export const membership: Membership | undefined = workerData?.abreastUpc;

/** Only a rank's main thread has this. */
export const world = startUnderLauncher();
export const isOnMpi = world !== undefined || membership?.job === 'mpi';

export const THREADS = membership?.threads ?? world?.size ?? 1;
export const MYTHREAD = membership?.thread ?? world?.rank ?? 0;

let joined: Thread | undefined;

function join(): Thread {
  const heartbeat = (): void => {};
  if (isOnMpi) return mpi().joinJob(heartbeat);
  if (membership) return pgas().joinJob(membership.job as number, MYTHREAD, heartbeat);
  const job = pgas().openJob(1, 0, true);
  const thread = pgas().joinJob(job.id, 0, heartbeat);
  job.close();
  return thread;
}

export function self(): Thread {
  return (joined ??= join());
}
