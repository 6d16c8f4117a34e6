// What the promise form and the ways of stopping cost: each against the same blocking call, on an idle event loop.
import { parallelFor } from 'abreast';
import * as promises from 'abreast/promises';

const ROUNDS = 20;
const N = 1 << 20;
/** In milliseconds. */
const STOP_AFTER = 30;

function orbit(i: number, values: Float64Array, rounds: number): void {
  let x = i / values.length;
  for (let k = 0; k < rounds; k++) x = 3.9 * x * (1 - x);
  values[i] = x;
}

async function timeOf(run: () => unknown): Promise<number> {
  const started = performance.now();
  await run();
  return performance.now() - started;
}

async function compareLongKernels(): Promise<void> {
  const fixed = new Float64Array(N);
  const resizable = new Float64Array(Reflect.construct(ArrayBuffer, [8 * N, { maxByteLength: 8 * N }]) as ArrayBuffer);
  const over = (values: Float64Array) =>
    ({ args: [values, 2000] as [Float64Array, number], ensure: 'parallel' }) as const;
  const runs = Object.entries({
    blocking: () => parallelFor(N, orbit, over(fixed)),
    'blocking, with onProgress': () => parallelFor(N, orbit, { ...over(fixed), onProgress() {} }),
    promise: () => promises.parallelFor(N, orbit, over(fixed)),
    'promise, on a resizable buffer': () => promises.parallelFor(N, orbit, over(resizable)),
  });
  const best = runs.map(() => Infinity);
  for (let round = 0; round < ROUNDS; round++)
    for (const [k, [, run]] of runs.entries()) best[k] = Math.min(best[k], await timeOf(run));
  runs.forEach(([name], k) =>
    console.log(`${name.padEnd(32)}${best[k].toFixed(1)} ms, ${(best[k] / best[0]).toFixed(2)}x`),
  );
}

async function timeStopping(): Promise<void> {
  const args: [Float64Array, number] = [new Float64Array(64), 2 ** 50];
  const timed = (run: () => unknown) => async () =>
    (await timeOf(async () => (async () => run())().catch(() => {}))) - STOP_AFTER;
  async function aborted(): Promise<number> {
    const controller = new AbortController();
    const call = promises.parallelFor(64, orbit, { args, signal: controller.signal }).catch(() => {});
    await new Promise((resolve) => setTimeout(resolve, STOP_AFTER));
    return timeOf(() => (controller.abort(), call));
  }
  const ways = {
    'timeout, blocking': timed(() => parallelFor(64, orbit, { args, timeout: STOP_AFTER })),
    'timeout, promise': timed(() => promises.parallelFor(64, orbit, { args, timeout: STOP_AFTER })),
    'signal, promise': aborted,
  };
  await promises.parallelFor(64, orbit, { args, timeout: 500 }).catch(() => {});
  for (const [name, measure] of Object.entries(ways)) {
    const lags = [];
    while (lags.length < ROUNDS) lags.push(await measure());
    lags.sort((a, b) => a - b);
    console.log(`${name.padEnd(32)}stops in ${lags[ROUNDS / 2].toFixed(2)} ms, at worst ${lags.at(-1)!.toFixed(2)}`);
  }
}

void compareLongKernels().then(timeStopping);
