// What shows only from outside: loading, the environment, warnings, the choice of engine, and threads.
import { describe, expect, it } from 'vitest';
import { info, parallelFor } from '../dist';
import { agree } from './support/check';
import { runScript } from './support/script';

const PRELUDE = `const { configure, explain, info, parallelFor } = require('abreast');`;

it('gives require and import one instance', () => {
  const { stdout } = runScript(
    `import { createRequire } from 'node:module';
     import { configure, explain, KernelError, parallelFor, TaskStepper } from 'abreast';
     import { crossCheck } from 'abreast/testing';
     const require = createRequire(import.meta.url);
     const required = { ...require('abreast'), ...require('abreast/testing') };
     const imported = { configure, explain, KernelError, parallelFor, TaskStepper, crossCheck };
     configure({ threads: 7 });
     console.log(Object.keys(imported).every((name) => imported[name] === required[name]), required.info().threads);`,
    { name: 'main.mjs' },
  );
  expect(stdout).toBe('true 7');
});

it.each(info().openmp ? ['pool', 'openmp'] : ['pool'])('lets the process end by itself after using %s', (executor) => {
  const source = `${PRELUDE}
    const a = new Int32Array(1e5);
    const [plan] = explain(() => parallelFor(a.length, (i) => { a[i] = i; }));
    process.on('exit', () => console.log(info().executor, plan.threads, a.at(-1)));`;
  const env = { ABREAST_EXECUTOR: executor, ABREAST_THREADS: '3' };
  expect(runScript(source, { env })).toEqual({ stdout: `${executor} 3 99999`, stderr: '' });
});

describe('the environment', () => {
  it('gives defaults, which configure overrides and goes back to', () => {
    const simd = info().simdLevels.at(-1)!;
    const source = `${PRELUDE}
      configure({ threads: 2 });
      const during = info().threads;
      configure({ threads: undefined });
      console.log(during, info().threads, info().simd);`;
    expect(runScript(source, { env: { ABREAST_THREADS: '5', ABREAST_SIMD: simd } }).stdout).toBe(`2 5 ${simd}`);
  });

  it.each([
    ['ABREAST_THREADS', 'many', 'ERR_INVALID_ARG_TYPE'],
    ['ABREAST_THREADS', '0', 'ERR_OUT_OF_RANGE'],
    ['ABREAST_EXECUTOR', 'tbb', 'ERR_INVALID_ARG_VALUE'],
  ])('%s=%s is an error that names it', (name, value, code) => {
    const source = `${PRELUDE} try { parallelFor(1, console.log); } catch (e) { console.log(e.code, e.message); }`;
    expect(runScript(source, { env: { [name]: value } }).stdout).toMatch(new RegExp(`^${code} ${name} must be`));
  });
});

describe('the warning', () => {
  /** Calls a loop, on line 5, until it has had far more time than compiling costs. */
  const hot = (statement: string, setUp = '') => `${PRELUDE} ${setUp}
    process.on('warning', ({ name, code, message }) => console.log(name, code, message));
    const a = new Float64Array(1e5);
    for (const until = Date.now() + 600; Date.now() < until; )
      parallelFor(a.length, (i) => { ${statement}; });`;

  it.each([
    [
      'a[i] = Date.now()',
      /^AbreastWarning ABREAST_NOT_NATIVE .*main\.cjs:5:7 runs in V8, because .*`Date.* Remedy: .+$/,
    ],
    [
      'a[i + 1] = a[i] / 2',
      /^AbreastWarning ABREAST_NOT_PARALLEL .*main\.cjs:5:7 runs in order, because .*a\[i \+ 1\].* Remedy: .+$/,
    ],
  ])('comes once for %s, with the file, line, cause and remedy', (statement, line) => {
    expect(runScript(hot(statement)).stdout).toMatch(line);
  });

  it('can be turned off', () => {
    const quiet = { stdout: '', stderr: '' };
    expect(runScript(hot('a[i] = Date.now()', 'configure({ warnings: false });'))).toEqual(quiet);
    expect(runScript(hot('a[i] = Date.now()'), { env: { ABREAST_WARNINGS: '0' } })).toEqual(quiet);
  });
});

describe('left to itself', () => {
  const env = { NODE_DEBUG: 'abreast' };

  it('keeps small and cold loops in V8, with no warning, and loads no compiler', () => {
    const source = `${PRELUDE}
      const a = new Float64Array(100);
      for (let k = 0; k < 10; k++) parallelFor(10, (i) => { a[i] += 1; });
      parallelFor(100, (i) => { a[i] += Math.sign(Date.now()); });
      console.log(a[0], Object.keys(require.cache).some((file) => /acorn|\\.node$/.test(file)));`;
    expect(runScript(source, { env })).toEqual({ stdout: '11 false', stderr: '' });
  });

  it.each([
    ['a long loop part of the way through', 1, 200_000],
    ['a short loop that is called often', 400, 500],
  ])('compiles %s, and runs each item once', (_, calls, n) => {
    const source = `${PRELUDE}
      const [counts, out] = [new Int32Array(${n}), new Float64Array(${n})];
      for (let call = 0; call < ${calls}; call++) parallelFor(${n}, (i) => {
        let x = i;
        for (let k = 0; k < 500; k++) x = Math.sqrt(x + k);
        out[i] = x;
        counts[i]++;
      });
      console.log(...new Set(counts));`;
    const { stdout, stderr } = runScript(source, { env });
    expect(stdout).toBe(`${calls}`);
    expect(stderr).toMatch(/items run compiled/);
    expect(stderr).not.toMatch(/Warning/);
  });

  it('compiles a body that has paid its way for another type of array, in that very call', () => {
    const source = `${PRELUDE}
      const fill = (out) => parallelFor(out.length, (i) => {
        let x = i;
        for (let k = 0; k < 500; k++) x = Math.sqrt(x + k);
        out[i] = x;
      });
      for (let call = 0; call < 60; call++) fill(new Float64Array(20000));
      fill(new Float32Array(7777));`;
    expect(runScript(source, { env }).stderr).toMatch(/: 7777 items run compiled/);
  });
});

describe('nested calls', () => {
  it('compile inside a body that runs in V8', () => {
    const { plans } = agree((api) => {
      const a = new Float64Array(4 * 100);
      api.parallelFor(4, (y) => Date.now() && api.parallelFor(100, (x) => (a[y * 100 + x] += x * y)));
      return a;
    });
    expect(plans.map(({ engine }) => engine)).toEqual(['js', 'cpu', 'cpu', 'cpu', 'cpu']);
  });

  it('work from an item that compiled code handed back', () => {
    const [a, b] = [new Int32Array(500), new Int32Array(500)];
    class Stop extends Error {
      constructor() {
        super();
        parallelFor(500, (i) => (b[i] += i), { ensure: 'parallel' });
      }
    }
    const body = (i: number) => {
      if (++a[i] + i === 300) throw new Stop();
    };
    expect(() => parallelFor(500, body, { ensure: 'native' })).toThrow(Stop);
    expect([a.indexOf(0), b[499]]).toEqual([300, 499]);
  });
});

it('takes calls from several worker threads at once', () => {
  const { stdout } = runScript(`${PRELUDE}
    const { Worker, workerData } = require('node:worker_threads');
    const [N, ROUNDS] = [20000, 200];
    if (workerData) {
      const { part, id } = workerData;
      for (let k = 0; k < ROUNDS; k++) parallelFor(N, (i) => { part[i] += id + i; }, { ensure: 'parallel', threads: 3 });
    } else {
      const all = new Int32Array(new SharedArrayBuffer(4 * 4 * N));
      for (let id = 0; id < 4; id++) new Worker(__filename, { workerData: { id, part: all.subarray(id * N, (id + 1) * N) } });
      process.on('exit', () => console.log(all.every((x, k) => x === ROUNDS * (Math.floor(k / N) + (k % N)))));
    }`);
  expect(stdout).toBe('true');
});
