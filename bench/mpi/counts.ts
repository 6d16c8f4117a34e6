// Counts what each rank asks of MPI in one call of each kind. Rank 0 prints the mean and the most, as JSON.
import { parallelFor, random } from '../../dist';
import * as upc from '../../dist/upc';

const { allReduce, barrier, forall, MYTHREAD, sharedArray, THREADS } = upc;

/** Messages, collectives and bytes. */
export type Counts = Record<string, { mean: number[]; most: number[] }>;

const SIDE = 1000;
const PART = 100 * SIDE;
const NATIVE = { ensure: 'native' } as const;

const [from, to] = [0, 1].map(() => sharedArray(Float64Array, PART * THREADS, { block: '*' }));
const keys = Float64Array.from({ length: 1000 }, (_, k) => Math.floor(random(MYTHREAD, k) * from.length));
const out = new Float64Array(keys.length);
const lock = upc.allLockAlloc();
const inner = { start: SIDE, end: from.length - SIDE };

const CALLS: Record<string, () => unknown> = {
  '`barrier`': () => barrier(),
  '`allReduce` of a number': () => allReduce(1),
  '`broadcast` of 1,000 bytes': () => upc.broadcast(to, from, 1000),
  '`exchange` of 1,000 bytes': () => upc.exchange(to, from, 1000),
  '`prefixReduce`': () => upc.prefixReduce(to, from, 'add'),
  '`sharedArray` and `allFree`': () => upc.allFree(sharedArray(Float64Array, PART * THREADS)),
  'A stencil on rows of 1,000 doubles': () =>
    forall(inner, to, (i) => to.set(i, from.get(i - SIDE) + from.get(i + SIDE)), NATIVE),
  '1,000 random reads in a loop': () => parallelFor(keys.length, (k) => (out[k] = from.get(keys[k])), NATIVE),
  'A lock that all want at once': () => [upc.lock, upc.unlock].forEach((call) => call(lock)),
};

const counts: Counts = {};
for (const [name, call] of Object.entries(CALLS)) {
  barrier();
  const before = upc.traffic();
  call();
  const after = upc.traffic();
  const mine = Float64Array.from(['messages', 'collectives', 'bytes'] as const, (key) => after[key] - before[key]);
  counts[name] = { mean: [...allReduce(mine)].map((sum) => sum / THREADS), most: [...allReduce(mine, 'max')] };
}
const megabytes = allReduce(process.memoryUsage.rss() / 1e6, 'max');
if (MYTHREAD === 0) console.log(JSON.stringify({ counts, megabytes }));
