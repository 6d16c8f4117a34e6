// What ranks on different hosts send each other. Only MPI's ranks run this group.
import { explain, parallelFor, parallelReduce } from '../../dist/index.js';
import * as upc from '../../dist/upc.js';
import { assert, filled, LAST, range } from './support.mjs';

export const cases = {};

const { allFree, barrier, forall, MYTHREAD, sharedArray, THREADS } = upc;
const NATIVE = { ensure: 'native' };
const add = (x, y) => x + y;

function trafficOf(run) {
  const before = upc.traffic();
  run();
  const after = upc.traffic();
  return Object.fromEntries(Object.keys(after).map((key) => [key, after[key] - before[key]]));
}

function assertAtMost(traffic, messages, bytes) {
  assert.ok(traffic.messages <= messages && traffic.bytes <= bytes, JSON.stringify(traffic));
}

/** Collective. Element `i` is `valueAt(i)`. */
function large(Type, length, block, valueAt) {
  const array = sharedArray(Type, length, { block });
  const layout = new upc.Layout({ threads: THREADS, block: array.block });
  for (let at = 0; at < array.local.length; at += array.block) {
    const first = layout.indexOf({ thread: MYTHREAD, phase: 0, offset: at });
    for (let k = 0; k < array.block; k++) array.local[at + k] = valueAt(first + k);
  }
  barrier();
  return array;
}

cases['a stencil fetches its edges, and nothing else'] = () => {
  const [side, n] = [50, 50 * 400 * THREADS];
  const step = (i, to, from) => to.set(i, from.get(i + side) - from.get(i - side));
  for (const [block, edges] of [
    ['*', 2],
    [n / THREADS / 4, 8],
  ]) {
    const [from, to] = [large(Float64Array, n, block, (i) => i * i), large(Float64Array, n, block, () => 0)];
    const run = () => forall({ start: side, end: n - side }, to, step, { args: [to, from], ...NATIVE });
    assertAtMost(trafficOf(run), 2, 8 * side * edges);
    barrier();
    assert.ok(to.read(side, n - side).every((x, k) => x === 4 * side * (k + side)));
    [from, to].forEach(allFree);
  }
};

cases['a short loop that has been compiled does not go back to round trips'] = () => {
  const [from, to] = range(2).map(() => sharedArray(Float64Array, 400 * THREADS, { block: '*' }));
  const step = (i) => to.set(i, from.get(i - 20) + from.get(i + 20));
  const run = (options) => forall({ start: 20, end: to.length - 20 }, to, step, options);
  run(NATIVE);
  assertAtMost(
    trafficOf(() => range(50).forEach(() => run())),
    2 * 50,
    2 * 50 * 160,
  );
};

cases['writes that are certain go in one message, with no fetch'] = () => {
  const a = sharedArray(Int32Array, 1000 * THREADS, { block: '*' });
  const first = 1000 * ((MYTHREAD + 2) % THREADS);
  const traffic = trafficOf(() => parallelFor(1000, (i) => a.set(first + i, first + i), NATIVE));
  assertAtMost(traffic, 1, 4000);
  barrier();
  assert.deepEqual([...a.read()], range(a.length));
};

cases['only the elements that a rank wrote are sent'] = () => {
  for (const block of [0, '*', 7]) {
    const a = filled(Int16Array, 600, block, () => -1);
    const body = (i) => i % (THREADS + 1) === MYTHREAD && a.set(i, i);
    const { bytes } = trafficOf(() => parallelFor(600, body, { timeout: block === 7 ? 1e6 : undefined, ...NATIVE }));
    // The whole array comes, to be compared with.
    if (block === 0 && !upc.cast(a)) assert.equal(bytes, 1200 + 1200 / (THREADS + 1));
    barrier();
    assert.deepEqual(
      [...a.read()],
      range(600).map((i) => (i % (THREADS + 1) === THREADS ? -1 : i)),
    );
  }
};

cases['irregular reads and writes travel in batches'] = () => {
  const [n, count] = [20_000 * THREADS, 300];
  for (const block of ['*', 1000]) {
    const a = large(Float64Array, n, block, (i) => i);
    const keys = Int32Array.from(range(count), (k) => ((k * THREADS + MYTHREAD) * 7919) % n);
    const out = new Float64Array(count);
    const gather = (k) => (out[k] = a.get(keys[k]) + a.get((k * k * 31) % n));
    assertAtMost(
      trafficOf(() => parallelFor(count, gather, NATIVE)),
      LAST,
      16 * count,
    );
    assert.deepEqual(
      out,
      Float64Array.from(keys, (key, k) => key + ((k * k * 31) % n)),
    );
    barrier();
    const scatter = (k) => a.set(keys[k], -1 - k);
    assertAtMost(
      trafficOf(() => parallelFor(count, scatter, NATIVE)),
      2 * LAST,
      16 * count,
    );
    barrier();
    const expected = Float64Array.from(range(n));
    for (let k = 0; k < count * THREADS; k++) expected[(k * 7919) % n] = -1 - Math.floor(k / THREADS);
    assert.deepEqual(a.read(), expected);
    allFree(a);
  }
};

cases['sparse rows, with more pieces than one message describes'] = () => {
  const [n, rows, width] = [300_000 * THREADS, 1500, 10];
  const x = large(Float64Array, n, '*', (i) => i);
  const columns = Int32Array.from(range(rows * width), (k) => (k * 7919) % n);
  const y = new Float64Array(rows);
  const starts = Int32Array.from(range(rows + 1), (row) => row * width);
  const multiply = (row) => {
    for (let k = starts[row]; k < starts[row + 1]; k++) y[row] += x.get(columns[k]);
  };
  assertAtMost(
    trafficOf(() => parallelFor(rows, multiply, NATIVE)),
    2 * LAST,
    8 * columns.length,
  );
  assert.ok(y.every((sum, row) => sum === columns.subarray(starts[row], starts[row + 1]).reduce(add)));
  allFree(x);
};

cases['loops that no inspector can follow give the results of V8'] = () => {
  const n = 40_000 * THREADS;
  const next = (i) => (i * 7919 + 1) % n;
  const links = large(Int32Array, n, '*', next);
  for (const count of [2, 300]) {
    const out = new Int32Array(count);
    explain(() => parallelFor(count, (k) => (out[k] = links.get(links.get(k)))));
    assert.deepEqual([...out], range(count).map(next).map(next));
  }
  const arrays = range(12).map((k) => filled(Int32Array, 60, '*', (i) => 100 * k + i));
  const out = new Int32Array(60);
  explain(() => parallelFor(60, (i) => (out[i] = arrays[i % 12].get(i))));
  assert.deepEqual(
    [...out],
    range(60).map((i) => 100 * (i % 12) + i),
  );
};

cases['the other loops, updates of one place, and a throw'] = () => {
  const a = filled(Int32Array, 900, '*', (i) => i);
  assert.equal(
    parallelReduce(900, (i) => a.get(i), add, 0, NATIVE),
    (899 * 900) / 2,
  );
  const sums = sharedArray(Int32Array, 64 * THREADS, { block: '*' });
  const first = 64 * ((MYTHREAD + 2) % THREADS);
  explain(() => parallelFor(900, (i) => sums.set(first + (i & 3), sums.get(first + (i & 3)) + 1)));
  explain(() => parallelFor(900, (i) => sums.set(first + 4, sums.get(first + 4) + (i & 1))));
  barrier();
  assert.deepEqual([...sums.local.subarray(0, 6)], [225, 225, 225, 225, 450, 0]);
  if (MYTHREAD === 0) {
    const run = () => parallelFor(901, (i) => a.set(i, 7), NATIVE);
    assert.throws(run, { code: 'ERR_UPC_OUT_OF_BOUNDS' });
  }
  barrier();
  assert.ok(a.local.every((x) => x === 7));
};

cases['a loop knows that a local view is part of its array'] = () => {
  const [n, first] = [500, 500 * MYTHREAD];
  const a = sharedArray(Int32Array, n * THREADS, { block: '*' });
  const { local } = a;
  parallelFor({ start: 1, end: n }, (i) => (local[i] = a.get(first + i - 1) + 1), NATIVE);
  assert.deepEqual([...local], range(n));
  const rest = a.pointer(first + 1).local;
  parallelFor({ start: 2, end: n }, (i) => a.set(first + i, rest[i - 2] - 1), NATIVE);
  assert.deepEqual([local[n - 1], a.getStrict(first + n - 1)], [3 - n, 3 - n]);
};

cases['what a loop fetched is not left in memory that is used again'] = () => {
  const a = filled(Uint8Array, 100 * THREADS, '*', () => 1);
  assert.equal(
    parallelReduce(a.length, (i) => a.get(i), add, 0, NATIVE),
    a.length,
  );
  const { offset } = a.pointer(0);
  allFree(a);
  const b = sharedArray(Uint8Array, 4096 * THREADS, { block: '*' });
  assert.deepEqual([b.pointer(0).offset, b.local.includes(1)], [offset, false]);
};

cases['collective calls need no one-sided message'] = () => {
  const traffic = trafficOf(() => {
    const [a, b] = range(2).map(() => sharedArray(Float64Array, THREADS * THREADS, { block: THREADS }));
    for (const move of [upc.broadcast, upc.scatter, upc.gather, upc.gatherAll, upc.exchange]) move(a, b, 8);
    upc.reduce(a, b, 'add');
    upc.allReduce(1);
    [a, b].forEach(allFree);
    upc.allLockFree(upc.allLockAlloc());
  });
  assert.deepEqual([traffic.messages, traffic.collectives > 0], [0, true]);
};
