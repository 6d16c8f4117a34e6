/**
 * Prints resident memory at intervals through three long runs, each in a process of its own.
 *
 *     node scripts/run.mjs bench/leaks.ts [scale] [closures | kernels | workers]
 */
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

/* eslint-disable @typescript-eslint/no-require-imports -- the parent of the workers must not load the library */
const blocking = () => require('../dist') as typeof import('../dist');
const promised = () => require('../dist/promises') as typeof import('../dist/promises');
/* eslint-enable @typescript-eslint/no-require-imports */

const SAMPLES = 10;
const ITEMS = 64;
const NATIVE = { ensure: 'native' } as const;

interface Run {
  readonly count: number;
  readonly what: string;
  /** The event loop turns only if a step gives a promise. */
  step(k: number): Promise<void> | void;
}

/** Each closure holds an array of its own, so one that is kept shows. */
function callWithFreshClosure(k: number): Promise<void> | void {
  const out = new Float64Array(ITEMS);
  const body = (i: number): number => (out[i] = i + k);
  const check = (): void => assert.equal(out[ITEMS - 1], ITEMS - 1 + k);
  const options = k % 5 === 0 ? NATIVE : undefined;
  if (k % 9 === 0) return promised().parallelFor(ITEMS, body, options).then(check);
  blocking().parallelFor(ITEMS, body, options);
  check();
}

function compileDistinctKernel(k: number): void {
  const out = new Int32Array(1);
  const body = new Function('out', `return (i) => { out[i] = ${k}; }`)(out) as (i: number) => void;
  blocking().parallelFor(1, body, NATIVE);
  assert.equal(out[0], k);
}

/** Never ends if `flags[0]` is 0. */
function spin(i: number, flags: Int32Array): void {
  let x = i;
  while (flags[0] === 0) x = (x + 1) | 0;
  flags[1 + i] = x + 1;
}

/** One in ten is terminated during its kernel, in each of the three forms by turns. */
async function startAndEndWorker(k: number): Promise<void> {
  const worker = new Worker(__filename, { workerData: k });
  const exited = once(worker, 'exit');
  await once(worker, 'message');
  if (k % 10 === 0) setTimeout(() => void worker.terminate(), 10);
  assert.deepEqual(await exited, [k % 10 === 0 ? 1 : 0]);
}

function inWorker(k: number): void {
  const flags = new Int32Array(1 + ITEMS).fill(1, 0, 1);
  const options = { ...NATIVE, threads: 2, args: [flags] as [Int32Array] };
  blocking().parallelFor(ITEMS, spin, options);
  assert.equal(flags[ITEMS], ITEMS);
  parentPort!.postMessage('ran');
  if (k % 10 !== 0) return;
  flags[0] = 0;
  if (k % 3 === 0) void promised().parallelFor(ITEMS, spin, options);
  else blocking().parallelFor(ITEMS, spin, { ...options, timeout: k % 3 === 1 ? 1e9 : undefined });
}

const RUNS: Record<string, Run> = {
  closures: { count: 1_000_000, what: 'calls with fresh closures', step: callWithFreshClosure },
  kernels: { count: 10_000, what: 'distinct kernels', step: compileDistinctKernel },
  workers: { count: 1000, what: 'worker threads', step: startAndEndWorker },
};

async function measure({ count, what, step }: Run, scale: number): Promise<void> {
  const perSample = Math.ceil((count * scale) / SAMPLES);
  process.stdout.write(`${(perSample * SAMPLES).toLocaleString('en')} ${what}, MB after each tenth:`);
  for (let k = 1; k <= perSample * SAMPLES; k++) {
    const pending = step(k);
    if (pending) await pending;
    if (k % perSample === 0) process.stdout.write(` ${Math.round(process.memoryUsage.rss() / 2 ** 20)}`);
  }
  console.log();
}

function main([scale = '1', name]: string[]): void {
  assert(
    Number(scale) > 0 && (!name || Object.hasOwn(RUNS, name)),
    `Usage: [scale] [${Object.keys(RUNS).join(' | ')}]`,
  );
  if (name) return void measure(RUNS[name], Number(scale));
  for (const each of Object.keys(RUNS)) {
    const { status } = spawnSync(process.execPath, [__filename, scale, each], { stdio: 'inherit' });
    if (status !== 0) process.exitCode = 1;
  }
}

if (isMainThread) main(process.argv.slice(2));
else inWorker(workerData as number);
