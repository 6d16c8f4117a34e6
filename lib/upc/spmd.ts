/** Starts a job's threads, and gathers their results or the first failure. */
import { resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { types } from 'node:util';
import { parentPort, Worker } from 'node:worker_threads';
import { addon } from '../addon';
import { aBoolean, aThreadCount, checkFields, type Checks } from '../dispatch/checks';
import { settings } from '../dispatch/settings';
import { describe, invalidType } from '../errors';
import { checkInteger, upcError } from './errors';
import { membership, self, world, type Membership } from './identity';
import { pgas, type Job } from './native';
import { exitGlobally, spmdOnRanks } from './ranks';

export interface SpmdOptions {
  /** The default is one for each usable core. Under an MPI launcher, there is one for each rank. */
  threads?: number;
  /** Cloned for each thread, as by `postMessage`. */
  data?: unknown;
  /** The bytes that each thread has for its parts of spread objects, and again for objects of its own. */
  heapSize?: number;
  /** With false, a thread reaches the others' memory only by copies, as it would on a cluster. */
  sharedMemory?: boolean;
}

/** A thread's last word. It has a key of its own, as the program may post messages too. */
export interface Report {
  readonly abreastUpc: { readonly result: unknown } | { readonly status: number };
}

const CHECKS: Checks<SpmdOptions> = {
  threads: aThreadCount,
  data: (_, value) => value!,
  heapSize: (name, value) => checkInteger(name, value, 1, 2 ** 46),
  sharedMemory: aBoolean,
};

/** After a failure, threads have this many milliseconds to reach a wait and unwind, before they are terminated. */
const GRACE = 250;

interface Ending {
  report?: Report['abreastUpc'];
  thrown?: { readonly value: unknown };
  exitCode?: number;
}

function urlOf(file: unknown): string {
  if (typeof file !== 'string' && !(file instanceof URL)) throw invalidType('file', 'a path or a file URL', file);
  const path = typeof file === 'string' && !file.startsWith('file:') ? resolve(file) : fileURLToPath(file);
  return pathToFileURL(require.resolve(path)).href;
}

function errorOf({ report, thrown, exitCode }: Ending, thread: number): Error {
  if (report && 'status' in report) {
    const message = `Thread ${thread} called globalExit(${report.status})`;
    return Object.assign(upcError('ERR_UPC_GLOBAL_EXIT', message), report);
  }
  if (!thrown) {
    const message = `Thread ${thread} exited with code ${exitCode}${report ? '' : ' before its program had ended'}`;
    return Object.assign(upcError('ERR_UPC_THREAD_EXIT', message), { status: exitCode });
  }
  const { value } = thrown;
  if (types.isNativeError(value) || value instanceof Error) return value;
  return Object.assign(upcError('ERR_UPC_THREAD_THREW', `Thread ${thread} threw ${describe(value)}`), { cause: value });
}

function startThread(abreastUpc: Membership): [Worker, Promise<Ending>] {
  const worker = new Worker(require.resolve('./thread-main'), {
    workerData: { abreastUpc },
    argv: process.argv.slice(2),
  });
  const ending: Ending = {};
  worker.on('message', (message?: Partial<Report>) => (ending.report ??= message?.abreastUpc));
  worker.on('error', (value) => (ending.thrown = { value }));
  return [worker, new Promise((resolve) => worker.on('exit', (exitCode) => resolve({ ...ending, exitCode })))];
}

const hasFailed = ({ thrown, exitCode, report }: Ending): boolean =>
  thrown !== undefined || exitCode !== 0 || !report || 'status' in report;

const resultOf = ({ report }: Ending): unknown => (report && 'result' in report ? report.result : undefined);

/** The one thread that an MPI rank has of a job. */
async function runThread(member: Membership): Promise<unknown> {
  const ending = await startThread(member)[1];
  if (hasFailed(ending)) throw errorOf(ending, member.thread);
  return resultOf(ending);
}

async function runJob(job: Job, member: Omit<Membership, 'thread'>): Promise<unknown[]> {
  const workers: Worker[] = [];
  let culprit: number | undefined;
  let timer: NodeJS.Timeout | undefined;
  const fail = (thread: number): void => {
    culprit = job.abort(thread);
    timer ??= setTimeout(() => workers.forEach((worker, each) => each !== culprit && worker.terminate()), GRACE);
  };
  const start = (thread: number): Promise<Ending> => {
    const [worker, ended] = startThread({ ...member, thread });
    workers.push(worker);
    return ended.then((ending) => {
      if (hasFailed(ending)) fail(thread);
      return ending;
    });
  };

  try {
    const endings = await Promise.all(Array.from({ length: member.threads }, (_, thread) => start(thread)));
    const results = endings.map(resultOf);
    const { report } = endings[culprit ?? 0];
    if (culprit === undefined || (report && 'status' in report && report.status === 0)) return results;
    throw Object.assign(errorOf(endings[culprit], culprit), { thread: culprit });
  } finally {
    // Some are still running only if another could not be started.
    await Promise.all(workers.map((worker) => worker.terminate()));
    clearTimeout(timer);
  }
}

/**
 * Runs a module on each thread, calls its default export with `options.data`, and resolves to the results by thread.
 * It rejects with the error of the first thread to fail, whose number is the error's `thread`.
 */
export async function spmd<Result = unknown>(file: string | URL, options: SpmdOptions = {}): Promise<Result[]> {
  if (membership) {
    const remedy = 'Start the job from another module, or only if require.main === module';
    throw upcError('ERR_UPC_NESTED_JOB', `spmd() was called by a thread of a job. ${remedy}`);
  }
  const url = urlOf(file);
  const { data, heapSize, sharedMemory, ...rest } = checkFields('options', options, CHECKS);
  if (world) return (await spmdOnRanks({ url, data, heapSize, sharedMemory }, runThread)) as Result[];
  const usable = settings().threads ?? addon().usableCores();
  const threads = rest.threads ?? usable;
  // Loops may use the cores that the job leaves spare.
  const cores = Math.max(1, Math.floor(usable / threads));
  const job = pgas().openJob(threads, heapSize ?? 0, sharedMemory ?? true);
  try {
    return (await runJob(job, { job: job.id, threads, cores, url, data })) as Result[];
  } finally {
    job.close();
  }
}

/** Stops every thread. `spmd` then rejects, unless `status` is 0. Outside `spmd`, it ends the process. */
export function globalExit(status = 0): never {
  checkInteger('status', status, -(2 ** 31), 2 ** 31 - 1);
  if (membership) {
    parentPort!.postMessage({ abreastUpc: { status } } satisfies Report);
    self().abort();
  }
  if (world) exitGlobally(status);
  process.exit(status);
}
