// How jobs start and end, as a user's project sees it.
import { expect, test } from 'vitest';
import { runScript } from './support/script';

const NAMES = '{ spmd, barrier, notify, allLockAlloc, allFree, globalExit, sharedArray, MYTHREAD, THREADS }';
const REQUIRE = `const ${NAMES} = require('abreast/upc');`;
const program = (body) => `${REQUIRE} module.exports = async (data) => { ${body} };`;

/** Runs `main`, which has `outcome`, and gives the JSON of what it returns. */
function run(main, files) {
  const source = `${REQUIRE}
    const outcome = (...args) => spmd(...args).catch((error) => ({ ...error, name: error.name, message: error.message }));
    (async () => { ${main} })().then((result) => console.log(JSON.stringify(result)));`;
  const { stdout, stderr } = runScript(source, { files });
  const lines = stdout.split('\n');
  return { result: JSON.parse(lines.pop()), lines, stderr };
}

test('modules of each kind, by path and by URL, in several jobs at once', () => {
  const { result, lines } = run(
    `const url = require('node:url').pathToFileURL('b.mjs');
     const files = ['a.cjs', url, url.href, './c', 'script.cjs'];
     return Promise.all(files.map((file) => spmd(file, { threads: 2, data: 10 })));`,
    {
      'a.cjs': program(`const a = sharedArray(Int8Array, 2); a.set(MYTHREAD, data + MYTHREAD); return [...a.local];`),
      'b.mjs': `import ${NAMES} from 'abreast/upc'; await 0; export default async (data) => data * MYTHREAD + THREADS;`,
      'c.js': `exports.__esModule = true; exports.default = (data) => { setInterval(() => {}, 9); return data; };`,
      'script.cjs': `${REQUIRE} setTimeout(() => { barrier(); console.log('late'); }, 20);`,
    },
  );
  expect(result).toEqual([
    [[10], [11]],
    [2, 12],
    [2, 12],
    [10, 10],
    [null, null],
  ]);
  expect(lines).toEqual(['late', 'late']);
});

test('barriers order the output, and a failure loses none of it', () => {
  const { lines, stderr } = run(`return outcome('p.cjs', { threads: 3 });`, {
    'p.cjs': program(`
      for (let k = 0; k < 30; k++, barrier()) if (k % THREADS === MYTHREAD) console.log(k);
      if (MYTHREAD === 0) console.error('é'.repeat(200000));
      barrier();
      if (MYTHREAD === 1) throw new Error();
      for (;;);`),
  });
  expect(lines.map(Number)).toEqual(Array.from({ length: 30 }, (_, k) => k));
  expect(stderr).toBe(`${'é'.repeat(200000)}\n`);
});

test('a thread that fails ends the job, wherever the others wait', () => {
  const endings = {
    "throw Object.assign(new RangeError('no'), { code: 'MINE' })": { name: 'RangeError', code: 'MINE', message: 'no' },
    'throw 7': { code: 'ERR_UPC_THREAD_THREW', cause: 7 },
    "setTimeout(() => { throw new Error('later'); }); await new Promise(() => {})": { message: 'later' },
    "Promise.reject(new Error('unhandled')); return": { message: 'unhandled' },
    'process.exit(3)': { code: 'ERR_UPC_THREAD_EXIT', status: 3 },
    'await new Promise(() => {})': { code: 'ERR_UPC_THREAD_EXIT' },
    'globalExit(4)': { code: 'ERR_UPC_GLOBAL_EXIT', status: 4 },
    'await spmd(__filename)': { code: 'ERR_UPC_NESTED_JOB' },
    'notify(); return': { code: 'ERR_UPC_BARRIER_ORDER' },
  };
  const cases = Object.keys(endings).map((code, k) => `if (data === ${k}) { ${code}; }`);
  const { result } = run(
    `return Promise.all(Array.from({ length: ${cases.length} }, (_, data) => outcome('p.cjs', { threads: 3, data })));`,
    {
      'p.cjs': program(`
        const lock = allLockAlloc();
        if (MYTHREAD === 2) lock.lock();
        barrier();
        if (MYTHREAD === 0) for (;;) barrier();
        if (MYTHREAD === 1) lock.lock();
        ${cases.join('\n')}`),
    },
  );
  expect(result).toMatchObject(Object.values(endings).map((error) => ({ ...error, thread: 2 })));
});

test('the other ways to end', () => {
  const { result } = run(
    `const jobs = [0, 1, 2, 3].map((data) => outcome('p.cjs', { threads: 2, data, heapSize: 1 << 22 }));
     const refused = [['none.cjs'], [7], ['p.cjs', { threads: 0 }], ['p.cjs', { data() {} }]];
     return Promise.all([...jobs, ...refused.map((args) => outcome(...args))]);`,
    {
      'p.cjs': program(`
        if (data === 0 && MYTHREAD === 1) barrier();
        if (data === 1) MYTHREAD ? globalExit() : barrier();
        if (data === 2) return () => {};
        if (data !== 3) return;
        for (let k = 0; k < 9; k++) {
          const a = sharedArray(Int8Array, 7e6);
          if (a.local.includes(1)) return 'not cleared';
          a.local.fill(1);
          allFree(a);
        }
        sharedArray(Int8Array, 9e6);`),
    },
  );
  expect(result).toMatchObject([
    {
      code: 'ERR_UPC_BARRIER_MISMATCH',
      message: 'Thread 1 is at barrier(), but thread 0 is at the end of its program',
    },
    [null, null],
    { name: 'DataCloneError' },
    { code: 'ERR_UPC_OUT_OF_MEMORY', message: expect.stringContaining('9000000') },
    { code: 'MODULE_NOT_FOUND' },
    { code: 'ERR_INVALID_ARG_TYPE' },
    { code: 'ERR_OUT_OF_RANGE' },
    { name: 'DataCloneError' },
  ]);
});

test('threads in native waits keep neither a worker nor the process from ending', () => {
  const files = {
    'p.cjs': program(`
      const lock = allLockAlloc();
      if (MYTHREAD === 0) lock.lock();
      barrier();
      if (MYTHREAD === 1) barrier();
      if (MYTHREAD === 2) lock.lock();
      setInterval(() => Atomics.store(data, 0, 1), 60);
      await new Promise(() => {});`),
    'host.cjs': `${REQUIRE} spmd('p.cjs', { threads: 3, data: require('node:worker_threads').workerData });`,
  };
  const { result } = run(
    `const flags = [0, 1].map(() => new Int32Array(new SharedArrayBuffer(4)));
     const host = new (require('node:worker_threads').Worker)('./host.cjs', { workerData: flags[0] });
     spmd('p.cjs', { threads: 3, data: flags[1] });
     while (!flags.every((flag) => Atomics.load(flag, 0))) await require('node:timers/promises').setTimeout(10);
     await host.terminate();
     setImmediate(process.exit);
     return 'ended';`,
    files,
  );
  expect(result).toBe('ended');
});
