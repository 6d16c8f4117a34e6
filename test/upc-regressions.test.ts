// Faults that `abreast/upc` once had.
import { expect, test } from 'vitest';
import { runScript } from './support/script';

/** What `spmd` gives for a program with this body, or the properties of its error. */
function outcomeOf(body, threads = 2) {
  const program = `
    const { alloc, barrier, forall, free, sharedArray, SharedPointer, MYTHREAD } = require('abreast/upc');
    module.exports = async () => { ${body} };`;
  const main = `require('abreast/upc').spmd('p.cjs', { threads: ${threads} })
    .catch((error) => ({ ...error, name: error.name }))
    .then((outcome) => console.log(JSON.stringify(outcome)));`;
  return JSON.parse(runScript(main, { files: { 'p.cjs': program } }).stdout);
}

test("an affinity through a method of the user's that is named pointer", () => {
  const outcome = outcomeOf(`
    const [a, b] = [1, 2].map((block) => sharedArray(Int32Array, 5, { block }));
    const ways = [(i) => a.pointer(i).add(1), (i) => (i < 2 ? a : b).pointer(i), (i) => b.pointer(i)];
    return ways.map((pointer) => {
      const [grid, mine] = [{ pointer }, []];
      forall(4, (i) => grid.pointer(i), (i) => void mine.push(i));
      return mine.join('');
    });`);
  expect(outcome).toEqual([
    ['13', '0', '01'],
    ['02', '123', '23'],
  ]);
});

test('a promise loop does not write to memory that is freed while it runs', () => {
  const outcome = outcomeOf(
    `const n = 1e6;
     const make = () => alloc(8 * n).cast({ type: Float64Array, block: 0 });
     const p = make();
     const { local } = p;
     const body = (i) => { let x = 2; for (let k = 0; k < 500; k++) x = Math.sqrt(x + i); local[i] = x; };
     const loop = require('abreast/promises').parallelFor(n, body, { ensure: 'native' }).catch(({ code }) => code);
     while (local[1000] === 0) await new Promise(setImmediate);
     free(p);
     const q = make();
     return [await loop, q.equals(p), q.local.every((x) => x === 0)];`,
    1,
  );
  expect(outcome).toEqual([['ERR_KERNEL_DETACHED', true, true]]);
});

test('a thread that sets process.exitCode fails the job', () => {
  const outcome = outcomeOf(`process.exitCode = 3 * MYTHREAD;`);
  expect(outcome).toMatchObject({ code: 'ERR_UPC_THREAD_EXIT', thread: 1, status: 3 });
});

test('an error that holds a pointer keeps its other properties', () => {
  const outcome = outcomeOf(`
    const a = sharedArray(Int32Array, 2);
    require('node:assert').strictEqual(MYTHREAD === 1 ? a.pointer(1) : null, null);`);
  expect(outcome).toMatchObject({ name: 'AssertionError', code: 'ERR_ASSERTION', thread: 1, expected: null });
});

test('a strict access to a stored pointer is not torn', () => {
  const outcome = outcomeOf(`
    const slots = sharedArray(SharedPointer, 2, { block: 0, strict: true });
    const known = [sharedArray(Int32Array, 64).pointer(3), sharedArray(Float64Array, 64, { block: 5 }).pointer(46)];
    if (MYTHREAD === 0) slots.set(1, known[0]);
    barrier();
    let torn = 0;
    if (MYTHREAD === 0) while (slots.get(0) === null) for (const p of known) slots.set(1, p);
    else {
      for (let k = 0; k < 5e5; k++) {
        const q = slots.get(1);
        if (!known.some((p) => p.equals(q) && p.type === q.type)) torn++;
      }
      slots.set(0, known[0]);
    }
    return torn;`);
  expect(outcome).toEqual([0, 0]);
});

test("another thread's frees detach just those views, however many come between two barriers", () => {
  const outcome = outcomeOf(`
    const slots = sharedArray(SharedPointer, 4000, { block: 0 });
    const views = [];
    for (let i = 0; MYTHREAD === 0 && i < slots.length; i++) {
      slots.set(i, alloc(8));
      views.push(slots.get(i).local);
    }
    let next = 0;
    return [1, 1024, 1025, 2].map((count) => {
      barrier();
      for (let k = 0; MYTHREAD === 1 && k < count; k++) free(slots.get(next++));
      barrier();
      return views.filter(({ length }) => length === 0).length;
    });`);
  expect(outcome[0]).toEqual([1, 1025, 2050, 2052]);
});
