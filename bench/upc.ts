// The costs of abreast/upc, as a Markdown table. Usage: node scripts/run.mjs bench/upc.ts [threads]
import { parallelFor } from '../dist';
import * as upc from '../dist/upc';

const { allReduce, barrier, forall, MYTHREAD, sharedArray, THREADS } = upc;

/** Enough for V8 to optimise the dispatcher, whose cold calls take a tenth of a millisecond. */
const ROUNDS = 200;
const CALLS = 500;
const ITEMS = 1 << 22;
/** Few enough for the cache. */
const ELEMENTS = 1 << 12;
const BLOCKS = ['*', 1, 400] as const;

type Doubles = upc.SharedArray<Float64ArrayConstructor>;
type Figures = Record<string, number>;

/** In nanoseconds, for each of `count` things. The threads start together, and the slowest counts. */
function best(count: number, run: () => unknown): number {
  let least = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    barrier();
    const start = performance.now();
    run();
    least = Math.min(least, allReduce(performance.now() - start, 'max'));
  }
  return (least * 1e6) / count;
}

function perCall(call: () => unknown): number {
  return best(CALLS, () => {
    for (let k = 0; k < CALLS; k++) call();
  });
}

/** Each thread sets elements of its own, so that this times the call and not the caches. */
function accessFigures(block: upc.Block): Figures {
  const a = sharedArray(Float64Array, ELEMENTS * THREADS, { block });
  const own = Int32Array.from({ length: a.length }, (_, i) => i).filter((i) => a.pointer(i).thread === MYTHREAD);
  const count = 16 * ELEMENTS;
  const sum = (): number => {
    let total = 0;
    for (let k = 0; k < count; k++) total += a.get(k & (ELEMENTS - 1));
    return total;
  };
  const fill = (): void => {
    for (let k = 0; k < count; k++) a.set(own[k & (ELEMENTS / 2 - 1)], k);
  };
  return { [`get, block ${block}`]: best(count, sum), [`set, block ${block}`]: best(count, fill) };
}

function loopTimes(block: upc.Block): number[] {
  const args = [0, 1].map(() => sharedArray(Float64Array, ITEMS, { block })) as [Doubles, Doubles];
  for (const { local } of args) local.fill(1);
  const options = { args, ensure: 'parallel' } as const;
  const triad = (i: number, a: Doubles, b: Doubles): void => a.set(i, a.get(i) + 3 * b.get(i));
  const stencil = (i: number, a: Doubles, b: Doubles): void => a.set(i, b.get(i - 1) + b.get(i + 1));
  const times = [
    best(ITEMS, () => forall(ITEMS, args[0], triad, options)),
    best(ITEMS, () => forall({ start: 1, end: ITEMS - 1 }, args[0], stencil, options)),
  ];
  args.forEach(upc.allFree);
  return times;
}

function flatLoopTimes(threads: number): number[] {
  const args = [0, 1].map(() => new Float64Array(ITEMS).fill(1)) as [Float64Array, Float64Array];
  const options = { args, threads, ensure: 'parallel' } as const;
  const triad = (i: number, a: Float64Array, b: Float64Array): unknown => (a[i] += 3 * b[i]);
  const stencil = (i: number, a: Float64Array, b: Float64Array): unknown => (a[i] = b[i - 1] + b[i + 1]);
  return [
    best(ITEMS, () => parallelFor(ITEMS, triad, options)),
    best(ITEMS, () => parallelFor({ start: 1, end: ITEMS - 1 }, stencil, options)),
  ];
}

export default function onEachThread(): { figures: Figures; loops: number[][] } {
  const [lock, domain] = [upc.globalLockAlloc(), upc.allAtomicDomainAlloc(Int32Array)];
  const word = sharedArray(Int32Array, THREADS).pointer((MYTHREAD + 1) % THREADS);
  const figures = {
    barrier: perCall(barrier),
    'allReduce of a number': perCall(() => allReduce(1)),
    'lock and unlock, uncontended': perCall(() => [lock.lock(), lock.unlock()]),
    'atomic add': perCall(() => upc.atomicRelaxed(domain, 'add', word, 1)),
    'strict get': perCall(() => word.getStrict()),
    ...Object.assign({}, ...BLOCKS.map(accessFigures)),
  };
  return { figures, loops: BLOCKS.map(loopTimes) };
}

function layoutFigures(): Figures {
  const layout = new upc.Layout({ threads: 7, block: 419, elemSize: 8 });
  const count = 1 << 14;
  const steps = Float64Array.from({ length: count }, (_, k) => (k * 2654435761) % 1e12);
  const [ps, qs, out] = [layout.locateAll(steps), layout.locateAll(steps), new Float64Array(count)];
  return {
    'Layout.locateAll, an element': best(count, () => layout.locateAll(steps, ps)),
    'Layout.advanceAll, an element': best(count, () => layout.advanceAll(ps, steps, qs)),
    'Layout.diffAll, an element': best(count, () => layout.diffAll(qs, ps, out)),
  };
}

async function main(threads: number): Promise<void> {
  const [{ figures, loops }] = await upc.spmd<ReturnType<typeof onEachThread>>(__filename, { threads });
  const flat = flatLoopTimes(threads);
  console.log(`| Node ${process.versions.node}, ${threads} threads | ns |\n| --- | --: |`);
  for (const [name, time] of Object.entries({ ...figures, ...layoutFigures() }))
    console.log(`| ${name} | ${time.toFixed(time < 100 ? 1 : 0)} |`);
  ['triad', 'stencil'].forEach((kernel, k) =>
    BLOCKS.forEach((block, row) => {
      const time = loops[row][k];
      const ratio = `${(time / flat[k]).toFixed(2)}x parallelFor`;
      console.log(`| forall ${kernel}, block ${block}, an item | ${time.toFixed(2)} (${ratio}) |`);
    }),
  );
}

if (require.main === module) main(Number(process.argv[2] ?? 2));
