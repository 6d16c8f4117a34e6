/** Which thread of which job this is. Outside `spmd` it is the only thread of a job of its own. */
import { workerData } from 'node:worker_threads';
import { pgas, type Thread } from './native';

export interface Membership {
  readonly job: number;
  readonly threads: number;
  readonly thread: number;
  readonly url: string;
  readonly data: unknown;
}

export const membership: Membership | undefined = workerData?.abreastUpc;

export const THREADS = membership?.threads ?? 1;
export const MYTHREAD = membership?.thread ?? 0;

let joined: Thread | undefined;

function join(): Thread {
  const heartbeat = (): void => {};
  if (membership) return pgas().joinJob(membership.job, MYTHREAD, heartbeat);
  const job = pgas().openJob(1, 0, true);
  const thread = pgas().joinJob(job.id, 0, heartbeat);
  job.close();
  return thread;
}

export function self(): Thread {
  return (joined ??= join());
}
