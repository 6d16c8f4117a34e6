import { workerData } from 'piscina';
import { createSharedWorkload, pooledFormOf } from './shared-workload';

export interface WorkerData {
  name: string;
  buffers: SharedArrayBuffer[];
  /** How many workers have asked to build the workload, and how many have built it. */
  asked: Int32Array;
  built: Int32Array;
}

export type Task = [step: number, begin: number, end: number, given: unknown];

const { name, buffers, asked, built } = workerData as WorkerData;
const turn = Atomics.add(asked, 0, 1);
for (let done; (done = Atomics.load(built, 0)) < turn;) Atomics.wait(built, 0, done);
const { steps } = pooledFormOf(createSharedWorkload(name, buffers));
Atomics.add(built, 0, 1);
Atomics.notify(built, 0);

export default ([step, begin, end, given]: Task) => steps[step](begin, end, given as never);
