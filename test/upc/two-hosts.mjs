// A group of the suite, for ranks 0 and 1 on one host and ranks 2 and 3 on another.
import { explain, parallelFor } from '../../dist/index.js';
import * as upc from '../../dist/upc.js';
import { assert, range } from './support.mjs';
import { cases as transfers } from './transfers.mjs';

const STENCIL = 'a stencil fetches its edges, and nothing else';
export const cases = { [STENCIL]: transfers[STENCIL] };

const { barrier, MYTHREAD, sharedArray, THREADS } = upc;

cases['ranks on one host reach each other directly, and no others'] = () => {
  const a = sharedArray(Int32Array, THREADS);
  a.local[0] = MYTHREAD + 1;
  barrier();
  const isNear = (thread) => thread >> 1 === MYTHREAD >> 1;
  assert.deepEqual(
    range(THREADS).map((thread) => upc.cast(a.pointer(thread))?.[0]),
    range(THREADS).map((thread) => (isNear(thread) ? thread + 1 : undefined)),
  );
};

cases["a loop knows that a view of a near rank's part is part of its array"] = () => {
  const n = 100;
  const a = sharedArray(Int32Array, n * THREADS, { block: '*' });
  if (MYTHREAD === 0) {
    const near = upc.cast(a.pointer(n));
    explain(() => parallelFor({ start: 1, end: n }, (i) => (near[i] = a.get(n + i - 1) + 1)));
    assert.deepEqual([...near], range(n));
  }
};

cases['near and far ranks share a lock and a counter'] = () => {
  const [lock, domain] = [upc.allLockAlloc(), upc.allAtomicDomainAlloc(BigInt64Array)];
  const [count, word] = [sharedArray(Int32Array, 1), sharedArray(BigInt64Array, 1)];
  for (let k = 0; k < 50; k++) {
    lock.lock();
    count.set(0, count.get(0) + 1);
    lock.unlock();
    if (MYTHREAD % 2) upc.atomicRelaxed(domain, 'inc', word);
    else
      for (let seen = 0n, old; (old = upc.atomicRelaxed(domain, 'cswap', word, seen, seen + 1n)) !== seen;) seen = old;
  }
  barrier();
  assert.deepEqual([count.get(0), word.get(0)], [50 * THREADS, BigInt(50 * THREADS)]);
};
