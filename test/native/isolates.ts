// Runs a function in a worker thread or a new process. It travels as source text, so it can capture nothing.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Addon } from '../../dist/addon';
import type { TaskStepper } from '../../dist/task-stepper';

export interface Library {
  addon: () => Addon;
  TaskStepper: typeof TaskStepper;
  require: NodeJS.Require;
}

type Main<Data, Result> = (library: Library, data: Data) => Result;

function callOf<Data, Result>(main: Main<Data, Result>, data: string): string {
  const load = (name: string) => `...require(${JSON.stringify(resolve(__dirname, '../../dist', name))})`;
  return `(${main})({ ${load('addon')}, ${load('task-stepper')}, require }, ${data})`;
}

export function startWorker<Data, Result>(main: Main<Data, Result>, workerData: Data): Worker {
  const threads = `require('node:worker_threads')`;
  const source = `${threads}.parentPort.postMessage(${callOf(main, `${threads}.workerData`)})`;
  return new Worker(source, { eval: true, workerData });
}

export async function inWorker<Data, Result>(main: Main<Data, Result>, data: Data): Promise<Result> {
  const worker = startWorker(main, data);
  const [[result]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  return result as Result;
}

/** `wrapper` is a command, such as `taskset`, that goes before `node`. */
export function inProcess<Data>(main: Main<Data, unknown>, data: Data, wrapper: string[] = []) {
  const [command, ...args] = [...wrapper, process.execPath, '-e', callOf(main, JSON.stringify(data))];
  const { status, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8', timeout: 100_000 });
  return { status, stdout: stdout.trim(), stderr };
}
