import * as upc from '../../dist/upc.js';
import { assert, fails, filled, LAST, ownerOf, range, TYPES, valueFor } from './support.mjs';

export const cases = {};

const { allAlloc, alloc, allFree, barrier, free, globalAlloc, MYTHREAD, sharedArray, SharedPointer, THREADS } = upc;
const NEXT = (MYTHREAD + 1) % THREADS;

cases['get, set, local and read agree, for each type and block size'] = () => {
  for (const Type of TYPES) {
    for (const block of [1, 3, 0, '*', 1000]) {
      const a = sharedArray(Type, 101, { block });
      const values = range(101).map((i) => valueFor(Type, i + 1));
      assert.deepEqual(a.read(), new Type(101));
      barrier();
      for (let i = MYTHREAD; i < 101; i += THREADS) a.set(i, values[i]);
      barrier();
      assert.deepEqual(range(101).map(a.get, a), values);
      assert.deepEqual(a.read(5, 98), Type.from(values.slice(5, 98)));
      assert.deepEqual(a.local, Type.from(values.filter((_, i) => ownerOf(i, a.block) === MYTHREAD)));
      assert.equal(
        upc.affinitySize(101 * Type.BYTES_PER_ELEMENT, a.block * upc.elemSizeOf(a), MYTHREAD),
        a.local.byteLength,
      );
      assert.ok(upc.localSizeOf(a) >= a.local.byteLength);
      allFree(a);
    }
  }
};

cases['pointers step as Layout does'] = () => {
  for (const block of [0, 1, 2, 7, '*']) {
    const a = filled(Int16Array, 40, block, (i) => i);
    const layout = new upc.Layout({ threads: THREADS, block: a.block, elemSize: 2 });
    for (const i of [0, 1, 13, 39]) {
      const p = a.pointer(i);
      for (const k of [...range(41).map((j) => j - i), -1000, 2 ** 45 + 1]) {
        const q = p.add(k);
        assert.deepEqual(q.toJSON(), layout.advance(p, k));
        assert.deepEqual([q.diff(p), q.compare(p), q.equals(p), q.sub(k).equals(p)], [k, Math.sign(k), k === 0, true]);
        if (i + k >= 0 && i + k < 40) assert.equal(q.get(), i + k);
        else fails('ERR_UPC_OUT_OF_BOUNDS', () => q.get());
      }
    }
    assert.ok(!Reflect.set(a.pointer(0), 'thread', 1));
    fails('ERR_UPC_OVERFLOW', () => a.pointer(0).add(2 ** 53 - 1));
    fails('ERR_UPC_UNRELATED_POINTERS', () => a.pointer(0).diff(a.pointer(0).cast({ block: 99 })));
  }
};

cases['casts change the type and the phase, and never the place'] = () => {
  const a = filled(Uint8Array, 16 * THREADS, 16, (i) => i % 16);
  const p = a.pointer(16 * LAST + 3);
  assert.equal(p.cast({ type: Int8Array }).phase, 3);
  const odd = p.cast({ type: Uint16Array });
  assert.deepEqual([odd.phase, odd.equals(p), odd.get(), odd.add(1).get()], [0, true, 0x0403, 0x0605]);
  const generic = p.cast({ type: null });
  assert.deepEqual([generic.phase, generic.cast({ type: Int32Array, block: 4 }).phase], [3, 3]);
  fails('ERR_UPC_INVALID_CAST', () => generic.cast({ type: Uint8Array, block: 3 }));
  fails('ERR_UPC_GENERIC_POINTER', () => generic.get());
  fails('ERR_UPC_GENERIC_POINTER', () => generic.add(1));
  assert.deepEqual([upc.phaseOf(upc.resetPhase(p)), upc.threadOf(p), upc.threadOf(null)], [0, LAST, 0]);
  assert.equal(upc.addrField(p.add(2)) - upc.addrField(p), 2);

  const isReached = upc.threadInfo(LAST).guaranteedCastable === upc.CASTABLE_ALL;
  assert.deepEqual(upc.cast(p), isReached ? Uint8Array.from(range(16).slice(3)) : null);
  if (MYTHREAD === LAST) assert.equal(p.local[1], 4);
  else fails('ERR_UPC_AFFINITY', () => p.local);
};

cases['shapes, empty arrays and bad indices'] = () => {
  const grid = sharedArray(Float32Array, [4, 5], { block: 5 });
  assert.deepEqual([grid.length, grid.index(2, 3), grid.pointer(grid.index(3)).thread], [20, 13, 3 % THREADS]);
  for (const i of [-1, 20, 1.5, NaN]) {
    for (const method of ['get', 'set', 'getStrict', 'setStrict'])
      fails('ERR_UPC_OUT_OF_BOUNDS', () => grid[method](i, 0));
  }
  fails('ERR_INVALID_ARG_TYPE', () => grid.get('1'));
  fails('ERR_UPC_OUT_OF_BOUNDS', () => grid.write([1, 2], 19));
  fails('ERR_INVALID_ARG_TYPE', () => sharedArray(Array, 1));
  fails('ERR_OUT_OF_RANGE', () => sharedArray(Int8Array, 1, { block: -1 }));
  fails('ERR_UPC_OVERFLOW', () => sharedArray(Int8Array, [2 ** 30, 2 ** 30]));
  fails('ERR_UPC_OUT_OF_MEMORY', () => sharedArray(Int8Array, 2 ** 52));
  for (const block of [0, 1, '*']) {
    const empty = sharedArray(Int8Array, 0, { block });
    assert.deepEqual([empty.local.length, empty.read().length], [0, 0]);
    allFree(empty);
  }
};

cases['each allocator, with pointers passed through shared memory'] = () => {
  assert.deepEqual([alloc(0), globalAlloc(0, 8), allAlloc(8, 0), alloc(2 ** 52)], [null, null, null, null]);
  const directory = sharedArray(SharedPointer, 2 * THREADS, { block: 2 });
  assert.equal(directory.get(2 * MYTHREAD), null);
  const own = alloc(32).cast({ type: Int32Array, block: 0 });
  const spread = globalAlloc(2 * THREADS, 8).cast({ type: Int32Array, block: 2 });
  assert.deepEqual([own.thread, spread.thread, spread.add(2 * LAST).thread], [MYTHREAD, 0, LAST]);
  own.local[7] = MYTHREAD + 1;
  spread.add(4 * THREADS - 1).set(MYTHREAD + 2);
  directory.set(2 * MYTHREAD, own.add(7));
  directory.set(2 * MYTHREAD + 1, spread);
  const common = allAlloc(THREADS, 8).cast({ type: Float64Array });
  common.add(MYTHREAD).set(MYTHREAD / 2);
  barrier();
  const [theirs, theirSpread] = [directory.get(2 * NEXT), directory.get(2 * NEXT + 1)];
  const seen = [theirs.get(), theirSpread.add(4 * THREADS - 1).get(), common.add(NEXT).get()];
  assert.deepEqual(seen, [NEXT + 1, NEXT + 2, NEXT / 2]);
  fails('ERR_UPC_OUT_OF_BOUNDS', () => theirs.add(1).get());
  fails('ERR_UPC_INVALID_FREE', () => free(theirs));
  barrier();
  [theirs.sub(7), theirSpread, null].forEach(free);
  allFree(common);
  for (const gone of [own, spread, common, directory.get(2 * MYTHREAD)]) {
    fails('ERR_UPC_USE_AFTER_FREE', () => gone.get());
    fails('ERR_UPC_DOUBLE_FREE', () => free(gone));
  }
};

cases['a free by one thread ends the views of all'] = () => {
  const a = sharedArray(Float64Array, 100 * THREADS, { block: '*' });
  const views = [a.local, a.local.subarray(3), upc.cast(a.pointer(100 * MYTHREAD))];
  views[0].fill(1);
  barrier();
  if (MYTHREAD === LAST) free(a);
  barrier();
  assert.deepEqual(
    views.map(({ length }) => length),
    [0, 0, 0],
  );
  const uses = [() => a.get(0), () => a.set(0, 1), () => a.local, () => a.read(), () => upc.memset(a, 0, 1)];
  for (const use of [...uses, () => upc.forall(1, a, () => {})]) fails('ERR_UPC_USE_AFTER_FREE', use);
  fails('ERR_UPC_DOUBLE_FREE', () => allFree(a));
};

cases['objects never overlap, start as zeros, and leave the heap whole'] = () => {
  const live = [];
  const release = ({ start, local, step }) => {
    assert.ok(local.length > 0 && local.every((byte) => byte === step));
    free(start);
  };
  const first = alloc(1 << 20);
  free(first);
  for (let step = 1, seed = MYTHREAD + 1; step < 250; step++) {
    seed = (seed * 48271) % 0x7fffffff;
    if (seed % 5 < 2 && live.length > 0) release(live.splice(seed % live.length, 1)[0]);
    const start = seed % 2 ? alloc(1 + (seed % 900)) : globalAlloc(THREADS, 1 + (seed % 900));
    const { local } = start.cast({ type: Uint8Array }).add(seed % 2 ? 0 : MYTHREAD);
    assert.ok(local.every((byte) => byte === 0));
    local.fill(step);
    live.push({ start, local, step });
  }
  live.forEach(release);
  assert.equal(alloc(1 << 20).offset, first.offset);
};

cases['bulk copies stay on one thread, whatever the block size'] = () => {
  const [a, b] = [filled(Int32Array, 4 * THREADS, 2, (i) => i), sharedArray(Int32Array, 4 * THREADS, { block: 4 })];
  const local = new Int32Array(4);
  const expected = [0, 1, 2 * THREADS, 2 * THREADS + 1].map((i) => i + 2 * NEXT);
  upc.sync(upc.memgetNb(local, a.pointer(2 * NEXT)));
  assert.deepEqual([...local], expected);
  const target = b.pointer(4 * ((MYTHREAD + 2) % THREADS));
  upc.memcpy(target, a.pointer(2 * NEXT), 16);
  upc.memputNbi(target.add(1), Int32Array.of(7, 8), 4);
  assert.ok(upc.syncAttempt(upc.memsetNb(target.add(2), 0x1ff, 4)) && upc.synciAttempt());
  upc.memget(new DataView(local.buffer), target);
  assert.deepEqual([...local], [expected[0], 7, -1, expected[3]]);
  fails('ERR_UPC_OUT_OF_BOUNDS', () => upc.memget(local, a.pointer(1)));
  fails('ERR_UPC_OUT_OF_BOUNDS', () => upc.memput(a, new Int8Array(3), 4));
  fails('ERR_UPC_OVERLAP', () => upc.memcpy(a, a.pointer(1), 8));
  fails('ERR_INVALID_ARG_VALUE', () => upc.sync(undefined));
};
