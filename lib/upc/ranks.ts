/**
 * A process as one rank of an MPI job. Its main thread is a thread of a job that lasts as long as the process.
 *
 * A program that calls `spmd` has one caller on threads. So rank 0 goes on as that caller, and each other rank stays in
 * its first call, where it runs the jobs that rank 0 starts.
 */
import { inspect } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { configure, settings } from '../dispatch/settings';
import { outOfRange } from '../errors';
import { agree, caller } from './barriers';
import { isOnMpi, self, world, type Membership } from './identity';
import { isSwitchedOff, mpi, type Traffic } from './mpi';
import { writeOutputDirectly } from './output';

/** One call of `spmd`. */
export interface Order extends Pick<Membership, 'url' | 'data'> {
  readonly heapSize: number | undefined;
  readonly sharedMemory: boolean | undefined;
}

/** Runs this rank's thread of a job, and gives its result. */
export type RunThread = (membership: Membership) => Promise<unknown>;

let hasOrdered = false;
let isRunningOrder = false;
let isStopping = false;
let lastOrder: Promise<unknown> = Promise.resolve();

function heapSizeFromEnvironment(): number {
  const text = process.env.ABREAST_HEAP_SIZE?.trim() || '0';
  if (/^\d{1,14}$/.test(text) && Number(text) <= 2 ** 46) return Number(text);
  throw outOfRange('ABREAST_HEAP_SIZE', 'a number of bytes, up to 2^46', text);
}

function openJob({ heapSize, sharedMemory }: Partial<Order>): void {
  mpi().openJob(
    heapSize ?? heapSizeFromEnvironment(),
    sharedMemory !== false && !isSwitchedOff('ABREAST_SHARED_MEMORY'),
  );
}

const report = (text: string): void => void process.stderr.write(`abreast/upc: rank ${world!.rank} ${text}\n`);

/** Ends every rank. */
function stopJob(status: number, reason?: string): never {
  if (reason) report(reason);
  isStopping = true;
  // A launcher sees only the low byte.
  process.exit(status !== 0 && status % 256 === 0 ? 1 : status);
}

export function exitGlobally(status: number): never {
  stopJob(status, status === 0 ? undefined : `called globalExit(${status})`);
}

function onExit(code: number): void {
  mpi().setExitStatus(code);
  if (isStopping) return;
  if (code !== 0 || isRunningOrder) {
    mpi().setExitStatus(code || 1);
    return report(`exited with code ${code}${code === 0 ? ' before its program had ended' : ''}, which ends the job`);
  }
  try {
    if (hasOrdered && world!.rank === 0) mpi().broadcast(serialize(undefined));
    caller.isAlone = false;
    agree('exit');
    mpi().closeJob();
    mpi().finish();
  } catch (error) {
    mpi().setExitStatus((process.exitCode = 1));
    report(`failed at its end: ${inspect(error)}`);
  }
}

export function becomeRank(): void {
  writeOutputDirectly();
  process.on('exit', onExit);
  // All ranks run the same loops, and would give the same warnings.
  configure({ threads: settings().threads ?? world!.cores, ...(world!.rank > 0 && { warnings: false }) });
  openJob({});
  self();
}

async function runOrder(order: Order, runThread: RunThread): Promise<Buffer> {
  const { size: threads, rank: thread } = world!;
  isRunningOrder = true;
  try {
    openJob(order);
    const { url, data } = order;
    const result = serialize(await runThread({ job: 'mpi', threads, thread, cores: settings().threads!, url, data }));
    mpi().closeJob();
    return result;
  } catch (error) {
    const { code, status } = error as { code?: unknown; status?: number };
    if (code === 'ERR_UPC_GLOBAL_EXIT') exitGlobally(status!);
    stopJob((code === 'ERR_UPC_THREAD_EXIT' && status) || 1, `failed: ${inspect(error)}`);
  } finally {
    isRunningOrder = false;
  }
}

async function serve(runThread: RunThread): Promise<never> {
  for (let order; (order = deserialize(mpi().broadcast()) as Order | undefined);)
    mpi().sendToFirst(await runOrder(order, runThread));
  process.exit();
}

async function lead(message: Buffer, runThread: RunThread): Promise<unknown[]> {
  const own = await runOrder(deserialize(mpi().broadcast(message)) as Order, runThread);
  return Array.from({ length: world!.size }, (_, rank) => deserialize(rank === 0 ? own : mpi().receiveFrom(rank)));
}

/** Jobs run one after another. On the other ranks, this never settles. */
export function spmdOnRanks(order: Order, runThread: RunThread): Promise<unknown[]> {
  const message = serialize(order);
  const isFirst = !hasOrdered;
  if (isFirst) agree('spmd');
  hasOrdered = caller.isAlone = true;
  if (world!.rank > 0) return isFirst ? serve(runThread) : new Promise(() => {});
  const results = lastOrder.then(() => lead(message, runThread));
  lastOrder = results.catch(() => {});
  return results;
}

/** What this rank has asked of MPI so far. All zeros where threads share memory. */
export function traffic(): Traffic {
  return isOnMpi ? mpi().traffic() : { messages: 0, collectives: 0, bytes: 0 };
}
