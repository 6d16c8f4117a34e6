import { explain, parallelFor } from '../../dist/index.js';
import * as upc from '../../dist/upc.js';
import { assert, fails, filled, LAST, ownerOf, range } from './support.mjs';

export const cases = {};

const { barrier, forall, MYTHREAD, sharedArray, THREADS } = upc;
const NATIVE = { ensure: 'native' };

function visited(n, affinity) {
  const indices = [];
  forall(n, affinity, (i) => indices.push(i));
  return indices;
}

cases['each affinity picks its indices, in order'] = () => {
  for (const [start, end] of [
    [0, 50],
    [3, 47],
    [9, 10],
    [20, 20],
    [0, -1],
  ]) {
    const check = (affinity, threadOf) => {
      const expected = range(50).filter((i) => i >= start && i < end && threadOf(i) === MYTHREAD);
      assert.deepEqual(visited({ start, end }, affinity), expected, `${affinity.block ?? affinity}, from ${start}`);
    };
    for (const block of [0, 1, 4, '*', 64]) {
      const a = sharedArray(Int8Array, 50, { block });
      const mirror = { pointer: (i) => a.pointer(49 - i) };
      for (const affinity of [a, (i) => a.pointer(i)]) check(affinity, (i) => ownerOf(i, a.block));
      check(
        (i) => mirror.pointer(i),
        (i) => ownerOf(49 - i, a.block),
      );
    }
    const [three, inexact] = [3, 2.5];
    const integers = [(i) => i, (i) => i % THREADS, (i) => i % three, (i) => i * i, () => 1];
    integers.push(
      (i) => Math.floor(i / three),
      (i) => Math.floor(i / inexact),
      (i) => Math.floor(i / Infinity),
    );
    for (const affinity of integers) check(affinity, (i) => affinity(i) % THREADS);
    check('continue', () => MYTHREAD);
  }
};

cases['only the outermost forall filters, and none holds a collective'] = () => {
  const a = sharedArray(Int8Array, THREADS);
  const inner = [];
  forall(THREADS, a, () => inner.push(...visited(3, (i) => i)));
  assert.deepEqual(inner, [0, 1, 2]);
  fails('ERR_UPC_IN_FORALL', () => forall(THREADS, a, () => barrier()));
  fails('ERR_UPC_OUT_OF_BOUNDS', () => visited(THREADS + 1, a));
  fails('ERR_OUT_OF_RANGE', () => visited({ start: -1, end: 5 }, (i) => i));
  fails('ERR_INVALID_ARG_TYPE', () => visited(5, () => 'one'));
  fails('ERR_INVALID_ARG_TYPE', () => visited(5, 0));
};

/** The plan must walk memory in order: no index is divided, and no vector is gathered or scattered. */
function assertStreams([plan]) {
  assert.ok(plan.parallel && plan.lanes > 1 && plan.bailed === 0, String(plan));
  assert.doesNotMatch(plan.ir(), /gather|scatter|(?:div|rem) <|floor\.v/);
}

cases['a stencil runs on lanes, with no division, for each layout'] = ({ sharedMemory = true }) => {
  if (!sharedMemory) return;
  for (const [block, n] of [
    ['*', 3000],
    [1, 3001],
    [100, 2950],
  ]) {
    const [from, to] = [filled(Float64Array, n, block, (i) => i * i), sharedArray(Float64Array, n, { block })];
    const body = (i) => to.set(i, from.get(i + 1) - from.get(i - 1));
    assertStreams(explain(() => forall({ start: 1, end: n - 1 }, to, body)));
    barrier();
    assert.deepEqual(
      [...to.read()],
      range(n).map((i) => (i > 0 && i < n - 1 ? 4 * i : 0)),
    );
  }
};

cases['pointers compile, and the usual functions test no item'] = ({ sharedMemory = true }) => {
  if (!sharedMemory) return;
  const n = 1200 * THREADS;
  const [a, b] = [filled(Int32Array, n, 1, (i) => i), filled(Int32Array, n, 300, (i) => i)];
  assertStreams(
    explain(() =>
      forall(
        n,
        (i) => i,
        (i) => a.set(i, a.get(i) + 1),
      ),
    ),
  );
  const double = (p) => p.set(2 * p.get());
  assertStreams(
    explain(() =>
      forall(
        n,
        (i) => b.pointer(i),
        (i) => double(b.pointer(i)),
      ),
    ),
  );
  barrier();
  const out = new Float64Array(n);
  const [last, first] = [b.pointer(n - 1), b.pointer(0)];
  const body = (i) => (out[i] = a.get(i) + last.add(-i).get() + b.pointer(i).diff(first) + b.pointer(i).thread);
  forall(n, (i) => i >> 4, body, NATIVE);
  const expected = (i) => (ownerOf(i, 16) === MYTHREAD ? 2 * n - 1 + ownerOf(i, 300) : 0);
  assert.deepEqual([...out], range(n).map(expected));
};

cases['a kernel throws what V8 would'] = ({ sharedMemory = true }) => {
  if (!sharedMemory) return;
  const a = sharedArray(Float64Array, 100 * THREADS, { block: 50 });
  const run = () => forall(a.length, a, (i) => a.set(i, 1 + 0 * a.get(i + 1)), NATIVE);
  if (MYTHREAD === LAST)
    assert.throws(run, { code: 'ERR_UPC_OUT_OF_BOUNDS', message: new RegExp(`Index ${a.length}`) });
  else run();
  barrier();
  assert.deepEqual([...a.read()], [...Array(a.length - 1).fill(1), 0]);
};

cases['kernels know that other threads use the memory'] = () => {
  if (upc.allReduce(Number(upc.threadInfo(0).guaranteedCastable === 0)) > 0) return;
  const bins = upc.cast(sharedArray(Int32Array, 64 * (THREADS + 1), { block: 0 }));
  const keys = Int32Array.from(range(640), (i) => 64 * (MYTHREAD + 1) + (i % 64));
  const options = { args: [bins, keys], ...NATIVE };
  for (let round = 0; round < 200; round++) {
    parallelFor(640, (i, bins, keys) => bins[keys[i]]++, options);
    parallelFor(640, (i, bins) => Atomics.add(bins, i & 63, 1), options);
  }
  barrier();
  assert.deepEqual(
    [...bins],
    range(bins.length).map((k) => (k < 64 ? 2000 * THREADS : 2000)),
  );
};

cases['coordinates leave the items independent'] = ({ sharedMemory = true }) => {
  if (!sharedMemory) return;
  const grid = sharedArray(Int32Array, [THREADS, 4, 50], { block: '*' });
  parallelFor([4, 50], (y, x) => grid.set(grid.index(MYTHREAD, y, x), 50 * y + x), { ensure: 'parallel' });
  assert.deepEqual([...grid.local], range(200));
};
