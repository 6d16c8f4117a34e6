// Sample sort. The threads agree on splitters from a sample, each fetches the keys of one bucket, and sorts them.
// Usage: node scripts/run.mjs examples/upc/sample-sort.ts [threads] [keys]
import { random } from 'abreast';
import { allReduce, barrier, forall, memget, MYTHREAD, sharedArray, THREADS } from 'abreast/upc';
import { compare, type Outcome } from './compare';

const SAMPLES = 64;

export const keyAt = (i: number): number => Math.floor(random(1, i) ** 2 * 2 ** 32);

function bucketOf(key: number, splitters: Uint32Array): number {
  let [low, high] = [0, splitters.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (splitters[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Groups the keys by bucket, and sets `starts[b]` to where bucket `b` starts. */
function group(keys: Uint32Array, splitters: Uint32Array, starts: Uint32Array): void {
  const ungrouped = keys.slice();
  for (let k = 0; k < keys.length; k++) starts[bucketOf(keys[k], splitters) + 1]++;
  for (let bucket = 1; bucket < starts.length; bucket++) starts[bucket] += starts[bucket - 1];
  const next = starts.slice();
  for (let k = 0; k < keys.length; k++) keys[next[bucketOf(ungrouped[k], splitters)]++] = ungrouped[k];
}

export default function sampleSort(length: number): Outcome {
  const keys = sharedArray(Uint32Array, length, { block: '*' });
  const samples = sharedArray(Uint32Array, THREADS * SAMPLES, { block: SAMPLES });
  const starts = sharedArray(Uint32Array, [THREADS, THREADS + 1], { block: '*' });
  forall(length, keys, (i) => keys.set(i, keyAt(i)));
  barrier();

  const start = performance.now();
  samples.local.set(keys.local.subarray(0, SAMPLES));
  barrier();
  const ordered = samples.read().sort();
  const splitters = Uint32Array.from({ length: THREADS - 1 }, (_, k) => ordered[(k + 1) * SAMPLES]);
  group(keys.local, splitters, starts.local);
  // Summed over the threads, the starts say where each bucket belongs in the result.
  const places = allReduce(starts.local);

  const bucket = new Uint32Array(places[MYTHREAD + 1] - places[MYTHREAD]);
  for (let thread = 0, filled = 0; thread < THREADS; thread++) {
    const at = starts.index(thread, MYTHREAD);
    const [from, to] = starts.read(at, at + 2);
    if (from < to) memget(bucket.subarray(filled, (filled += to - from)), keys.pointer(thread * keys.block + from));
  }
  bucket.sort();
  barrier();
  keys.write(bucket, places[MYTHREAD]);
  barrier();
  return { milliseconds: performance.now() - start, values: MYTHREAD === 0 ? keys.read() : undefined };
}

const serial = (length: number): Uint32Array => Uint32Array.from({ length }, (_, i) => keyAt(i)).sort();

if (require.main === module) compare(__filename, 1 << 22, serial);
