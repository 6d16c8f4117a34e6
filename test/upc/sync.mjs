import * as upc from '../../dist/upc.js';
import { assert, fails, LAST, range, TYPES, valueFor } from './support.mjs';

export const cases = {};

const { allLockAlloc, atomicRelaxed, atomicStrict, barrier, MYTHREAD, notify, sharedArray, THREADS, wait } = upc;
const NEXT = (MYTHREAD + 1) % THREADS;

cases['barriers order writes before reads, whole or split'] = () => {
  const a = sharedArray(Int32Array, THREADS);
  for (let round = 1; round <= 100; round++) {
    a.set(MYTHREAD, round);
    if (MYTHREAD % 2) barrier(-round);
    else [notify, wait].forEach((half) => half());
    assert.equal(a.get(NEXT), round);
    barrier();
  }
};

cases['mismatched barriers throw'] = () => {
  fails('ERR_UPC_BARRIER_ORDER', wait);
  notify();
  for (const call of [notify, barrier, allLockAlloc, () => upc.allReduce(1)]) fails('ERR_UPC_BARRIER_ORDER', call);
  // With no value given to notify, nothing is checked.
  wait(MYTHREAD);
  notify(1);
  fails('ERR_UPC_BARRIER_MISMATCH', () => wait(2));
  fails('ERR_OUT_OF_RANGE', () => barrier(2 ** 31));
  if (THREADS === 1) return;
  fails('ERR_UPC_BARRIER_MISMATCH', () => barrier(MYTHREAD === LAST ? -(2 ** 31) : 2 ** 31 - 1));
  fails('ERR_UPC_COLLECTIVE_MISMATCH', MYTHREAD === LAST ? barrier : allLockAlloc);
  fails('ERR_UPC_COLLECTIVE_MISMATCH', () => sharedArray(Int8Array, MYTHREAD === LAST ? 9 : 10));
};

cases['a strict flag publishes relaxed data'] = () => {
  const [data, flags] = [sharedArray(Float64Array, THREADS), sharedArray(Uint8Array, THREADS, { strict: true })];
  data.set(NEXT, NEXT + 0.5);
  flags.set(NEXT, 1);
  while (flags.get(MYTHREAD) === 0);
  assert.equal(data.get(MYTHREAD), MYTHREAD + 0.5);
  data.pointer(MYTHREAD).setStrict(7);
  assert.equal(data.getStrict(MYTHREAD), 7);
};

cases['a lock excludes'] = () => {
  const [lock, count] = [allLockAlloc(), sharedArray(Int32Array, 1)];
  for (let k = 0; k < 2000; k++) {
    if (k % 2 || !lock.attempt()) lock.lock();
    count.set(0, count.get(0) + 1);
    lock.unlock();
  }
  upc.allLockFree(lock);
  assert.equal(count.get(0), 2000 * THREADS);
  fails('ERR_UPC_USE_AFTER_FREE', () => lock.lock());
};

cases['misused locks throw'] = () => {
  const locks = sharedArray(upc.Lock, THREADS);
  const mine = upc.globalLockAlloc();
  locks.set(MYTHREAD, mine);
  assert.equal(locks.get(MYTHREAD), mine);
  fails('ERR_UPC_LOCK_NOT_HELD', () => mine.unlock());
  upc.lock(mine);
  for (const again of [upc.lock, upc.lockAttempt]) fails('ERR_UPC_LOCK_HELD', () => again(mine));
  barrier();
  const theirs = locks.get(NEXT);
  if (THREADS > 1) {
    assert.equal(theirs.attempt(), false);
    fails('ERR_UPC_LOCK_NOT_HELD', () => upc.unlock(theirs));
    // Its holder is at the barrier below.
    if (MYTHREAD === 0) fails('ERR_UPC_DEADLOCK', () => theirs.lock());
  }
  barrier();
  if (MYTHREAD === 0 && THREADS > 1) fails('ERR_UPC_USE_AFTER_FREE', () => theirs.lock());
  upc.lockFree(mine);
  fails('ERR_UPC_DOUBLE_FREE', () => upc.lockFree(mine));
};

cases['a ring of threads that wait for each other is noticed'] = () => {
  if (THREADS === 1) return;
  const locks = range(THREADS).map(allLockAlloc);
  locks[MYTHREAD].lock();
  barrier();
  let noticed = 0;
  try {
    locks[NEXT].lock();
    locks[NEXT].unlock();
  } catch ({ code }) {
    assert.equal(code, 'ERR_UPC_DEADLOCK');
    noticed = 1;
  }
  locks[MYTHREAD].unlock();
  assert.ok(upc.allReduce(noticed) > 0);
};

cases['atomics lose no update, and return the old value'] = () => {
  for (const Type of TYPES.filter((each) => each.BYTES_PER_ELEMENT >= 4)) {
    const [domain, a] = [upc.allAtomicDomainAlloc(Type), sharedArray(Type, THREADS + 1)];
    const value = (number) => valueFor(Type, number);
    for (let k = 0; k < 300; k++) atomicRelaxed(domain, 'inc', a.pointer(THREADS));
    const bitwise = domain.ops.includes('and')
      ? [
          ['and', 4, 6],
          ['or', 7, 3],
          ['xor', 2, 5],
        ]
      : [];
    const steps = [
      ['set', 5, 5],
      ['add', 9, 4],
      ['sub', 7, 2],
      ['mult', 21, 3],
      ['dec', 20],
      ['min', 8, 8],
    ];
    steps.push(['max', 8, 3], ['cswap', 8, 1, 2], ['cswap', 13, 8, 13], ['get', 13], ...bitwise);
    let before = 0;
    for (const [op, after, ...operands] of steps) {
      assert.equal(atomicStrict(domain, op, a.pointer(NEXT), ...operands.map(value)), value(before), op);
      before = after;
    }
    upc.allAtomicDomainFree(domain);
    assert.deepEqual([a.get(NEXT), a.get(THREADS)], [before, 300 * THREADS].map(value));
    fails('ERR_UPC_USE_AFTER_FREE', () => atomicRelaxed(domain, 'get', a));
  }
};

cases['atomics compare floats by value and pointers without phase, and keep to their domain'] = () => {
  const floats = sharedArray(Float64Array, 2 * THREADS, { block: 2 });
  const [domain, p] = [upc.allAtomicDomainAlloc(Float64Array, ['cswap']), floats.pointer(2 * MYTHREAD + 1)];
  atomicRelaxed(domain, 'cswap', p, -0, 2);
  assert.equal(p.get(), 2);
  fails('ERR_UPC_ATOMIC_DOMAIN', () => atomicRelaxed(domain, 'add', p, 1));
  fails('ERR_UPC_ATOMIC_DOMAIN', () => atomicRelaxed(domain, 'cswap', p.cast({ type: Int32Array }), 0, 1));
  fails('ERR_INVALID_ARG_VALUE', () => atomicRelaxed(domain, 'cswap', p, 1));
  fails('ERR_INVALID_ARG_VALUE', () => upc.allAtomicDomainAlloc(Float64Array, 'xor'));
  const askew = floats.pointer(0).cast({ type: Uint8Array, block: 0 }).add(1).cast({ type: Float64Array });
  fails('ERR_UPC_MISALIGNED', () => atomicRelaxed(domain, 'cswap', askew, 0, 1));
  assert.deepEqual([upc.atomicIsFast(Int32Array, 'add'), upc.atomicIsFast(Float64Array, 'add')], [true, false]);

  const [pointers, head] = [upc.allAtomicDomainAlloc(upc.SharedPointer), sharedArray(upc.SharedPointer, 1)];
  const hasWon = atomicStrict(pointers, 'cswap', head, null, p) === null;
  assert.equal(upc.allReduce(Number(hasWon)), 1);
  if (hasWon) atomicStrict(pointers, 'cswap', head, p.resetPhase(), null);
  barrier();
  assert.equal(atomicStrict(pointers, 'get', head), null);
};

cases['ticks do not run backwards'] = () => {
  const start = upc.ticksNow();
  assert.ok(start > upc.TICK_MIN && upc.ticksToNs(upc.ticksNow() - start) >= 0);
};
