import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import * as blocking from '../dist';
import * as promises from '../dist/promises';
import { thrownBy } from './support/check';
import { makeData } from './support/data';
import { newGate, waitsAt } from './support/promised';
import { runScript } from './support/script';

const TIMED_OUT = { name: 'TimeoutError', code: 'ERR_KERNEL_TIMEOUT' };
const FORMS = Object.entries({ blocking, promise: promises as unknown as typeof blocking });
const add = (a: number, b: number): number => a + b;

beforeAll(() => blocking.configure({ warnings: false }));

const { a, out } = makeData(64);
const ENDLESS: Record<string, (i: number) => unknown> = {
  'an empty loop': () => {
    for (;;);
  },
  'a loop with no effects, whose result goes unused': (i) => {
    let x = i;
    while (x !== -1) x = (x * 3 + 1) & 0xffff;
  },
  'one lane of a gang': (i) => {
    let x = a[i];
    while (i === 37 && x < 10) x = Math.sin(x);
    out[i] = x;
  },
  'counted loops, each of them short': (i) => {
    let x = i;
    for (let p = 0; p < 999; p++)
      for (let q = 0; q < 999; q++) for (let r = 0; r < 999; r++) for (let s = 0; s < 999; s++) x = Math.sqrt(x + s);
    out[i] = x;
  },
  'a loop that LLVM vectorises': (i) => {
    let x = 0;
    for (let p = 0; p < 2e9; p++) for (let q = 0; q < 2e9; q++) x = (x + Math.imul(q, q ^ p)) | 0;
    out[0] += x * i;
  },
  'a recursion': (i) => {
    const split = (depth: number): number => (depth === 0 ? i : split(depth - 1) + split(depth - 1));
    out[i] = split(80 + i);
  },
};

describe.each(FORMS)('in the %s form', (_, api) => {
  test.each(Object.entries(ENDLESS))('a timeout stops %s', async (_, body) => {
    // The first call may run out of time while it compiles.
    for (let plan; plan?.engine !== 'cpu';) {
      let call!: Promise<void>;
      [plan] = blocking.explain(() => (call = (async () => api.parallelFor(64, body, { timeout: 60 }))()));
      await expect(call).rejects.toMatchObject(TIMED_OUT);
    }
  });

  test('no item runs in V8 to be sampled', async () => {
    const run = async () => api.parallelFor(1, waitsAt(newGate()), { timeout: 200 });
    await expect(run()).rejects.toMatchObject(TIMED_OUT);
  });

  test('a timeout stops very many short items, and nothing is written after it', async () => {
    const counts = new Int32Array(4);
    const run = async () =>
      api.parallelFor([2 ** 25, 2 ** 25], (y, x) => Atomics.xor(counts, x & 3, y + counts[0]), { timeout: 400 });
    await expect(run()).rejects.toMatchObject(TIMED_OUT);
    const after = [...counts];
    await sleep(20);
    expect([...counts]).toEqual(after);
    await expect(
      (async () => api.parallelReduce(2 ** 50, Math.sqrt, add, 0, { timeout: 400 }))(),
    ).rejects.toMatchObject(TIMED_OUT);
  });

  test('work in V8 stops between items', async () => {
    const controller = new AbortController();
    const seen: string[] = [];
    const body = (i: number): void => {
      if (seen.push(JSON.stringify(i)) === 700) controller.abort('enough');
    };
    await expect((async () => api.parallelFor(1e6, body, { signal: controller.signal }))()).rejects.toBe('enough');
    expect(seen).toHaveLength(700);
    await expect((async () => api.parallelFor(2 ** 50, () => Date.now(), { timeout: 20 }))()).rejects.toMatchObject(
      TIMED_OUT,
    );
  });

  test('an abort beforehand runs nothing', async () => {
    let count = 0;
    const reason = new Error('no');
    await expect((async () => api.parallelFor(9, () => count++, { signal: AbortSignal.abort(reason) }))()).rejects.toBe(
      reason,
    );
    expect(count).toBe(0);
  });

  test('onProgress can abort one endless item, or throw', async () => {
    const controller = new AbortController();
    let reports = 0;
    const onProgress = (): void => void (++reports === 40 && controller.abort());
    const { signal } = controller;
    await expect((async () => api.parallelFor(1, waitsAt(newGate()), { signal, onProgress }))()).rejects.toMatchObject({
      name: 'AbortError',
    });
    const throwing = () => expect.fail('from onProgress');
    const run = async () => api.parallelFor(1, waitsAt(newGate()), { ensure: 'native', onProgress: throwing });
    await expect(run()).rejects.toThrow('from onProgress');
  });

  const N = 40_000_000;
  const heavy = (i: number): number => Math.sin(Math.cos(Math.exp(i / N)));
  test.each<[string, (options: blocking.Options) => unknown]>([
    ['parallelFor', (options) => api.parallelFor([N / 1000, 1000], (y, x) => heavy(y + x) > 2 && out[0]++, options)],
    ['parallelReduce', (options) => api.parallelReduce(N, heavy, add, 0, options)],
    ['parallelScan', (options) => api.parallelScan(N, heavy, add, 0, new Float32Array(N), options)],
    ['parallelFilter', (options) => api.parallelFilter(new Uint8Array(N), (_, i) => heavy(i) > 2, options)],
  ])('%s reports progress that rises to the total', async (_, run) => {
    const reports: number[] = [];
    await run({ ensure: 'native', onProgress: (done, total) => reports.push(total === N ? done : NaN) });
    expect(reports).toEqual(reports.toSorted((p, q) => p - q));
    expect(reports.indexOf(N)).toBe(reports.length - 1);
    expect(reports.some((done) => done > 0 && done < N - 1)).toBe(true);
  });
});

test('a signal stops a running call, and one that is queued behind it, and lets the next go on', async () => {
  const [gate, data] = [newGate(), new Int32Array(100)];
  const [running, queued] = [new AbortController(), new AbortController()];
  const wait = waitsAt(gate);
  const first = promises.parallelFor(100, (i) => (wait(), (data[i] = 1)), { signal: running.signal });
  const second = promises.parallelFor(100, (i) => (data[i] += 10), { signal: queued.signal });
  const third = promises.parallelFor(100, (i) => (data[i] += 100));
  await sleep(300);
  queued.abort('queued');
  await expect(second).rejects.toBe('queued');
  expect(data[0]).toBe(0);
  running.abort('running');
  await expect(first).rejects.toBe('running');
  await third;
  expect(new Set(data)).toEqual(new Set([100]));
});

test.each([
  [{ timeout: -1 }, 'ERR_OUT_OF_RANGE'],
  [{ timeout: NaN }, 'ERR_OUT_OF_RANGE'],
  [{ timeout: '5' }, 'ERR_INVALID_ARG_TYPE'],
  [{ signal: new AbortController() }, 'ERR_INVALID_ARG_TYPE'],
  [{ onProgress: true }, 'ERR_INVALID_ARG_TYPE'],
])('%o is refused', (options, code) => {
  expect(thrownBy(() => blocking.parallelFor(1, () => {}, options as never))).toMatchObject({ code });
});

test('a loop that is short for every call has no poll inside', () => {
  const pollsOf = (rounds: number): number => {
    const body = (i: number, a: Float64Array, out: Float64Array, rounds: number): void => {
      for (let k = 0; k < rounds; k++) out[i] = out[i] * a[i] + k;
    };
    const [plan] = blocking.explain(() => blocking.parallelFor(64, body, { args: [a, out, rounds] }));
    return plan.ir().match(/br label %polled/g)!.length / plan.ir().match(/^polled/gm)!.length;
  };
  expect([pollsOf(500), pollsOf(50_000)]).toEqual([1, 2]);
});

test('a kernel that is paused thousands of times in mid-loop keeps its values, and repeats no store', () => {
  const { stdout } = runScript(
    `const { parallelFor, explain } = require('abreast');
    const { Task } = require(require.resolve('abreast').replace('index', 'addon')).addon();
    const [rows, columns] = [64, 40000];
    function scenario(loop, passes) {
      const matrix = Float64Array.from({ length: rows * columns }, (_, k) => (k % 1013) / 7);
      const weights = Float32Array.from({ length: columns }, (_, k) => 1 + (k % 3));
      const [sums, peaks, visits] = [new Float64Array(rows), new Float64Array(rows), new Int32Array(rows * columns)];
      const [scale, bias, decay, floor] = [1.5, 0.25, 0.999, -3];
      const rowSum = (y) => {
        let [sum, peak] = [bias, floor];
        for (let x = 0; x < columns; x++) {
          sum = sum * decay + matrix[y * columns + x] * weights[x] * scale;
          peak = Math.max(peak, sum);
          visits[y * columns + x]++;
        }
        sums[y] += sum;
        peaks[y] = peak;
      };
      for (let pass = 0; passes(pass); pass++) loop(rows, rowSum);
      return { sums, peaks, visits };
    }
    // Each run of the task is cut as short as it can be, and followed by a collection.
    let [pauses, passes] = [0, 0];
    const { runFor } = Task.prototype;
    const launch = Task.prototype.launch;
    Object.defineProperty(require(require.resolve('abreast').replace('index', 'addon')).addon(), 'Task', {
      value: class extends Task {
        runFor() {
          runFor.call(this, 0.02);
          if (this.isKernel && !this.status().ended) gc(++pauses % 100 === 0 ? undefined : { type: 'minor' });
        }
        launch(...given) {
          this.isKernel = true;
          return launch.apply(this, given);
        }
      },
    });
    const paused = (n, body) => parallelFor(n, body, { ensure: 'parallel', timeout: 1e6 });
    const actual = scenario(paused, (pass) => (passes = pass) < 1 || pauses < 3000);
    const expected = scenario((n, body) => { for (let i = 0; i < n; i++) body(i); }, (pass) => pass < passes);
    require('node:assert').deepStrictEqual(actual, expected);
    console.log(pauses >= 3000 && actual.visits.every((count) => count === passes));`,
    { flags: ['--expose-gc'] },
  );
  expect(stdout).toBe('true');
});

describe('during an endless kernel', () => {
  const ROOT = JSON.stringify(resolve(__dirname, '../dist'));
  /** It sets `started[0]` from compiled code. */
  const endless = (form: string, options = ''): string =>
    `require(${ROOT} + '/${form}').parallelFor(4, (i, started) => { Atomics.store(started, 0, 1); for (;;); },
      { ensure: 'native', args: [started], ${options} });`;
  const WHEN_STARTED = `const started = new Int32Array(new SharedArrayBuffer(4));
    const whenStarted = (then) => (Atomics.load(started, 0) ? then() : setTimeout(whenStarted, 5, then));`;
  const inWorker = (source: string): string =>
    `new (require('node:worker_threads').Worker)(${JSON.stringify(
      `const started = require('node:worker_threads').workerData; ${source}`,
    )}, { eval: true, workerData: started })`;
  const CALLS = [
    ['a blocking call', endless('index')],
    ['a blocking call on one thread', endless('index', 'threads: 1')],
    ['a blocking call with a timeout', endless('index', 'timeout: 1e6')],
    ['a promise call', endless('promises')],
  ];

  test.each(CALLS)('worker.terminate() ends %s', (_, call) => {
    const source = `${WHEN_STARTED} const worker = ${inWorker(call)}; whenStarted(() => worker.terminate().then(console.log));`;
    expect(runScript(source)).toEqual({ stdout: '1', stderr: '' });
  });

  test.each([
    ['on this thread', endless('promises')],
    ['in a worker', inWorker(endless('index'))],
  ])('process.exit() ends a call %s', (_, call) => {
    expect(runScript(`${WHEN_STARTED} ${call}; whenStarted(() => process.exit(0));`)).toEqual({
      stdout: '',
      stderr: '',
    });
  });

  test("a script's own timeout ends a blocking call, and the next call works", () => {
    const { stdout } = runScript(`${WHEN_STARTED} globalThis.run = () => { ${endless('index')} };
      require('abreast').explain(() => require('abreast').parallelFor(1, () => {}));
      try { require('node:vm').runInThisContext('run()', { timeout: 1500 }); } catch ({ code }) { console.log(code); }
      console.log(require('abreast').parallelReduce(100, (i) => i, Math.max, 0, { ensure: 'parallel' }));`);
    expect(stdout).toBe('ERR_SCRIPT_EXECUTION_TIMEOUT\n99');
  });

  test.each(['index', 'promises'])('Ctrl-C ends a call from %s', async (form) => {
    const announce = inWorker(
      `while (!Atomics.load(started, 0)) Atomics.wait(started, 0, 0, 5); require('node:fs').writeSync(1, 'in');`,
    );
    const child = spawn(process.execPath, ['-e', `${WHEN_STARTED} ${announce}; ${endless(form)}`]);
    await once(child.stdout, 'data');
    child.kill('SIGINT');
    expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  });
});
