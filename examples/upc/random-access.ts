// Random updates of a large table (GUPS). An update is sent to the thread that owns its element, so none is lost, and
// updates travel in batches.
// Usage: node scripts/run.mjs examples/upc/random-access.ts [threads] [elements]
import { allReduce, barrier, memput, MYTHREAD, sharedArray, THREADS } from 'abreast/upc';
import { compare, type Outcome } from './compare';

const UPDATES_PER_ELEMENT = 4;
const BATCH = 1 << 14;

/** MurmurHash3's finaliser. An update's value also picks its element. */
function update(k: number): number {
  k = Math.imul(k ^ (k >>> 16), 0x85ebca6b);
  k = Math.imul(k ^ (k >>> 13), 0xc2b2ae35);
  return (k ^ (k >>> 16)) >>> 1;
}

/** Fills a slot for each owner: a count, and then that many updates. */
function sortByOwner(outbox: Int32Array, slot: number, from: number, to: number, length: number, block: number): void {
  for (let owner = 0; owner < THREADS; owner++) outbox[owner * slot] = 0;
  for (let k = from; k < to; k++) {
    const value = update(k);
    const start = (((value % length) / block) | 0) * slot;
    outbox[start + ++outbox[start]] = value;
  }
}

function apply(local: Int32Array, first: number, length: number, inbox: Int32Array, start: number): void {
  // Most updates miss the cache, and the shorter the loop, the more misses overlap.
  for (let k = start + 1, last = start + inbox[start]; k <= last; k++) {
    const value = inbox[k];
    local[(value % length) - first] += value;
  }
}

export default function randomAccess(length: number): Outcome {
  const table = sharedArray(Int32Array, length, { block: '*' });
  const slot = BATCH + 1;
  const inboxes = sharedArray(Int32Array, [THREADS, THREADS, slot], { block: '*' });
  const outbox = new Int32Array(THREADS * slot);
  const updates = UPDATES_PER_ELEMENT * length;

  const start = performance.now();
  for (let done = 0; done < updates; done += THREADS * BATCH) {
    const from = done + MYTHREAD * BATCH;
    sortByOwner(outbox, slot, from, Math.min(updates, from + BATCH), length, table.block);
    for (let owner = 0; owner < THREADS; owner++) {
      const batch = outbox.subarray(owner * slot, owner * slot + outbox[owner * slot] + 1);
      memput(inboxes.pointer(inboxes.index(owner, MYTHREAD)), batch);
    }
    barrier();
    for (let sender = 0; sender < THREADS; sender++)
      apply(table.local, MYTHREAD * table.block, length, inboxes.local, sender * slot);
    barrier();
  }
  const milliseconds = allReduce(performance.now() - start, 'max');
  if (MYTHREAD !== 0) return { milliseconds };
  console.log(`${(updates / milliseconds / 1e6).toFixed(3)} GUPS`);
  return { milliseconds, values: table.read() };
}

function serial(length: number): Int32Array {
  const table = new Int32Array(length);
  for (let k = 0; k < UPDATES_PER_ELEMENT * length; k++) {
    const value = update(k);
    table[value % length] += value;
  }
  return table;
}

if (require.main === module) compare(__filename, 1 << 23, serial);
