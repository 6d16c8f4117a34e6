// The phase test, which follows the idea of MuPC's test_memory6. That one added thread 0's count of errors THREADS times,
// and so could not fail on any other thread. `errorOn` injects an error to show that this one can.
import { allFree, barrier, MYTHREAD, sharedArray, THREADS } from '../../dist/upc.js';
import { assert, TYPES } from './support.mjs';

export const cases = {};

const BLOCK = 400;

function errorsFor(type) {
  const cyclic = sharedArray(type, THREADS * BLOCK);
  const blocked = sharedArray(type, THREADS * BLOCK, { block: BLOCK });
  let errors = 0;
  for (let i = 0; i < cyclic.length; i++) {
    const [p, q] = [cyclic.pointer(i), blocked.pointer(i)];
    if (p.phase !== 0 || p.thread !== i % THREADS) errors++;
    if (q.phase !== i % BLOCK || q.thread !== Math.floor(i / BLOCK)) errors++;
  }
  const assigned = blocked.pointer(398);
  const [same, other] = [BLOCK, 402].map((block) => assigned.cast({ type, block }));
  if (assigned.phase !== 398 || same.phase !== 398 || other.phase !== 0 || !other.equals(assigned)) errors++;
  [cyclic, blocked].forEach(allFree);
  return errors;
}

cases['phases of every element type'] = ({ errorOn }) => {
  const errors = sharedArray(Int32Array, THREADS);
  errors.set(MYTHREAD, MYTHREAD === errorOn ? 1 : 0);
  for (const type of TYPES) errors.set(MYTHREAD, errors.get(MYTHREAD) + errorsFor(type));
  barrier();
  if (MYTHREAD !== 0) return;
  let total = 0;
  for (let thread = 0; thread < THREADS; thread++) total += errors.get(thread);
  assert.equal(total, 0, `the threads counted ${total} errors`);
};
