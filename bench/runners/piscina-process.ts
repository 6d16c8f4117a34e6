// Usage: node piscina-process.js kernel runs ms threads
import { setTimeout } from 'node:timers/promises';
import { Piscina } from 'piscina';
import type { Returned, Share } from '../kernel';
import { bestTime, copyOutputs, printResult, readArguments } from './in-process';
import type { Task, WorkerData } from './piscina-worker';
import { createSharedWorkload, pooledFormOf } from './shared-workload';

/** One task for each thread costs least, and several even out the load. The faster counts. */
const TASKS_PER_THREAD = [1, 8];

async function main(): Promise<void> {
  const { name, effort } = readArguments(process.argv.slice(2));
  const { threads } = effort;
  const counter = () => new Int32Array(new SharedArrayBuffer(4));
  const workerData: WorkerData = { name, buffers: [], asked: counter(), built: counter() };
  const workload = createSharedWorkload(name, workerData.buffers);
  const { length, steps, run } = pooledFormOf(workload);

  const filename = require.resolve('./piscina-worker');
  const pool = new Piscina<Task, number>({ filename, workerData, minThreads: threads, maxThreads: threads });
  while (Atomics.load(workerData.built, 0) < threads) await setTimeout(5);

  let returned: Returned = undefined;
  const timings = [];
  for (const parts of TASKS_PER_THREAD.map((tasks) => tasks * threads)) {
    const border = (part: number) => Math.floor((length * part) / parts);
    const share: Share = (step, given) =>
      Promise.all(
        Array.from({ length: parts }, (_, k) => pool.run([steps.indexOf(step), border(k), border(k + 1), given?.(k)])),
      );
    const half = { runs: Math.ceil(effort.runs / 2), ms: effort.ms / 2 };
    timings.push({ ms: await bestTime(async () => (returned = await run(share)), half), variant: `${parts} tasks` });
  }
  await pool.destroy();
  printResult({ ...timings.reduce((a, b) => (b.ms < a.ms ? b : a)), output: copyOutputs(workload, returned) });
}

void main();
