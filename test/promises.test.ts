import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from 'vitest';
import * as blocking from '../dist';
import { parallelFilter, parallelFor, parallelMap, parallelReduce, parallelScan } from '../dist/promises';
import { makeData } from './support/data';
import { compiledLater, newGate, turnsDuring, waitsAt } from './support/promised';
import { runScript } from './support/script';

const add = (a: number, b: number): number => a + b;
const NATIVE = { ensure: 'native' } as const;

beforeAll(() => blocking.configure({ warnings: false }));

describe.each([0, 7, 1003, 300_000])('over %d items', (n) => {
  const { a, ints } = makeData(n);
  const loops = {
    async parallelFor(api: typeof blocking) {
      const out = new Float64Array(n);
      await api.parallelFor(n, (i) => (out[i] = Math.exp(a[i])));
      return out;
    },
    parallelReduce: (api: typeof blocking) => api.parallelReduce(n, (i) => a[i] * 0.1, add, 1),
    parallelScan: (api: typeof blocking) => api.parallelScan(n, (i) => a[i] * 0.1, add, 1, new Float64Array(n)),
    parallelMap: (api: typeof blocking) => api.parallelMap(ints, (x, i) => x ^ i),
    parallelFilter: (api: typeof blocking) => api.parallelFilter(a, (x) => x > 1),
  };
  const promised = {
    parallelFor,
    parallelReduce,
    parallelScan,
    parallelMap,
    parallelFilter,
  } as unknown as typeof blocking;

  test.each(Object.entries(loops))('%s gives what the blocking form gives', async (_, run) => {
    const bytesOf = (value: number | ArrayBufferView) =>
      typeof value === 'number' ? value : Buffer.from(value.buffer).toString('base64');
    const expected = bytesOf(await run(blocking));
    expect(bytesOf(await run(promised))).toBe(expected);
    expect(bytesOf((await compiledLater(async () => run(promised))).result)).toBe(expected);
  });
});

test('a bad argument rejects', async () => {
  await expect(parallelFor(1.5, () => {})).rejects.toMatchObject({ code: 'ERR_OUT_OF_RANGE' });
  await expect(parallelMap([1], 3 as never)).rejects.toThrow(/^fn must be a function/);
});

test("rejects with the lowest item's own error, after all the items before it", async () => {
  const out = new Int32Array(100_000);
  const body = (i: number): void => {
    if (i % 40_000 === 39_999) throw new RangeError(`item ${i}`);
    out[i] = 1;
  };
  await expect(parallelFor(out.length, body, { ensure: 'parallel' })).rejects.toEqual(new RangeError('item 39999'));
  expect(out.indexOf(0)).toBe(39_999);
});

describe('captures are read at the call', () => {
  test.each([10, 5000, 2_000_000])('for %d items, on whichever engine', async (n) => {
    const [out, other] = [new Float64Array(n), new Float64Array(n)];
    const settings = { scale: 2 };
    let [target, shift] = [out, 1];
    const shifted = (x: number): number => x + shift;
    const promise = parallelFor(n, (i) => (target[i] = shifted(settings.scale)));
    [target, shift, settings.scale] = [other, 100, 100];
    await promise;
    expect([out.every((x) => x === 3), other.every((x) => x === 0)]).toEqual([true, true]);
    expect([target === other, shift, settings.scale]).toEqual([true, 100, 100]);
  });

  test('by a loop that cannot be compiled', async () => {
    const out = new Int32Array(500_000);
    let value = 1;
    const promise = parallelFor(out.length, (i) => (out[i] = /a/.test('a') ? value : 0));
    value = 2;
    await promise;
    expect([out.every((x) => x === 1), value]).toEqual([true, 2]);
  });

  test('by a call that has to wait for another', async () => {
    const [gate, out] = [newGate(), new Int32Array(100)];
    let step = 1;
    const wait = waitsAt(gate);
    const first = parallelFor(out.length, (i) => (wait(), (out[i] = 5)), NATIVE);
    const second = parallelFor(out.length, (i) => (out[i] += step));
    step = 100;
    Atomics.store(gate, 0, 1);
    await Promise.all([first, second]);
    expect(new Set(out)).toEqual(new Set([6]));
  });
});

describe('the event loop turns', () => {
  test('while one compiled item runs', async () => {
    const gate = newGate();
    const { plans } = await compiledLater(async () => {
      const promise = parallelFor(1, waitsAt(gate));
      await sleep(300);
      Atomics.store(gate, 0, 1);
      return promise;
    });
    expect(plans[0].bailed).toBe(0);
  });

  test('while items run in V8', async () => {
    let hits = 0;
    expect(await turnsDuring(parallelFor(3_000_000, () => (hits += Number(/a/.test('a')))))).toBeGreaterThan(3);
    expect(hits).toBe(3_000_000);
  });

  test('while objects are copied in and made', async () => {
    const points = Array.from({ length: 400_000 }, (_, x) => ({ x }));
    const run = () => parallelMap(points, ({ x }) => ({ y: 2 * x }), { ensure: 'parallel' });
    await run();
    const turns = new Set<number>();
    let turn = 0;
    const timer = setInterval(() => turn++, 0);
    const made = await parallelMap(points, ({ x }) => ({ y: 2 * x }), {
      ensure: 'parallel',
      onProgress: () => turns.add(turn),
    });
    clearInterval(timer);
    expect(turns.size).toBeGreaterThan(1);
    expect(made.every(({ y }, x) => y === 2 * x)).toBe(true);
  });

  test('between short calls that follow each other', async () => {
    let isTurned = false;
    setImmediate(() => (isTurned = true));
    let calls = 0;
    while (!isTurned && ++calls < 1e7) await parallelFor(1, () => {});
    expect(isTurned).toBe(true);
  });

  test('while the compiler runs, on other threads', () => {
    const { stdout, stderr } = runScript(
      `const { addon } = require(require.resolve('abreast').replace('index', 'addon'));
      addon().compile = () => { throw new Error('LLVM ran on the main thread'); };
      const out = new Float64Array(100);
      require('abreast/promises').parallelFor(100, (i) => { out[i] = i; }, { ensure: 'native' }).then(() => console.log(out[99]));`,
      { env: { NODE_DEBUG: 'abreast' } },
    );
    expect(stdout).toBe('99');
    expect(stderr).toContain('on another thread');
  });
});

describe('calls in flight', () => {
  test('a short one does not wait for long ones, with which it shares an input', async () => {
    const [gate, { a }] = [newGate(), makeData(100_000)];
    const wait = waitsAt(gate);
    const long = Array.from({ length: 8 }, () => parallelReduce(1000, (i) => (wait(), a[i]), add, 0, NATIVE));
    await sleep(200);
    const { result } = await compiledLater(() => parallelMap(a, (x) => -x));
    expect(result[5]).toBe(-a[5]);
    Atomics.store(gate, 0, 1);
    expect(new Set(await Promise.all(long)).size).toBe(1);
  });

  test('many share one kernel', async () => {
    const run = (k: number) => {
      const histogram = new Int32Array(16);
      return parallelFor(50_000 + k, (i) => histogram[(i * k) & 15]++, NATIVE).then(() => histogram.reduce(add));
    };
    const ks = Array.from({ length: 100 }, (_, k) => k);
    expect(await Promise.all(ks.map(run))).toEqual(ks.map((k) => 50_000 + k));
  });

  const N = 20_000;
  type Loop = (n: number, body: (i: number) => unknown) => unknown;
  const pipelines: Record<string, (loop: Loop) => () => unknown> = {
    'overlapping views'(loop) {
      const all = new Float64Array(N + 8).fill(1);
      const late = all.subarray(8);
      for (let k = 0; k < 3; k++) {
        loop(N, (i) => (all[i] = Math.sin(all[i]) + k));
        loop(N, (i) => (late[i] *= 3));
      }
      return () => [...all];
    },
    'a write after a read'(loop) {
      const [a, b] = [new Float64Array(N).fill(1), new Float64Array(N)];
      loop(N, (i) => (b[i] = Math.cos(a[i])));
      loop(5, (i) => (a[N - 1 - i] = 9));
      return () => [...b];
    },
    'a variable'(loop) {
      const out = new Int32Array(N);
      let count = 0;
      loop(N, (i) => (count += i & 1));
      loop(N, (i) => (out[i] = count));
      loop(N, () => count++);
      return () => [out[0], out[N - 1], count];
    },
    'a field, and a field that names an array'(loop) {
      const [first, second] = [new Int32Array(N), new Int32Array(N)];
      const state = { total: 0, target: first };
      loop(N, (i) => ((state.total += 2), i === N - 1 && (state.target = second)));
      loop(N, (i) => (state.target[i] = state.total));
      loop(N, (i) => (first[i] += second[i] + 1));
      return () => [first[7], second[7]];
    },
    'objects in an array'(loop) {
      const bodies = Array.from({ length: N }, (_, x) => ({ x }));
      const sums: number[] = [];
      loop(N, (i) => (bodies[i].x = Math.sqrt(bodies[i].x)));
      loop(N, (i) => (sums[i] = bodies[i].x + 1));
      loop(N, (i) => (sums[i] *= 2));
      return () => sums;
    },
    'code that stays in V8'(loop) {
      const a = new Float64Array(N);
      const stamp = (i: number): number => (a[i] = JSON.parse(`${a[i] + 1}`) as number);
      loop(N, (i) => (a[i] = Math.exp(i / N)));
      loop(N, stamp);
      loop(N, (i) => (a[i] *= 2));
      return () => [...a];
    },
  };

  test.each(Object.entries(pipelines))('keep their order when they share %s', async (_, pipeline) => {
    const expected = pipeline((n, body) => Array.from({ length: n }, (_, i) => body(i)))();
    for (const compiles of [false, true]) {
      const promises: Promise<void>[] = [];
      let result!: () => unknown;
      const start = () => (result = pipeline((n, body) => promises.push(parallelFor(n, body))));
      const plans = compiles ? blocking.explain(start) : (start(), []);
      await Promise.all(promises);
      expect(result()).toEqual(expected);
      if (compiles) expect(plans[0].engine).toBe('cpu');
    }
  });
});

test('AsyncLocalStorage reaches reports, items in V8 and what follows the call', async () => {
  const storage = new AsyncLocalStorage<number>();
  const run = async (): Promise<Set<unknown>> => {
    const seen = new Set<unknown>();
    const note = () => seen.add(storage.getStore());
    await parallelFor(100_000, (i) => i % 50_000 === 49_999 && note(), { onProgress: note, ...NATIVE });
    return note();
  };
  expect(await Promise.all([1, 2].map((id) => storage.run(id, run)))).toEqual([new Set([1]), new Set([2])]);
});

test('a pending call keeps the process alive, and idle threads do not', () => {
  const { stdout } = runScript(
    `import { parallelReduce } from 'abreast/promises';
    parallelReduce(2e8, (i) => Math.sqrt(i) | 0, Math.max, 0).then(console.log);`,
    { name: 'main.mjs' },
  );
  expect(stdout).toBe('14142');
});

test('a warning names the call, though it comes later', () => {
  const { stderr } = runScript(`const a = new Float64Array(1e6);
    require('abreast/promises').parallelFor(a.length - 1, (i) => { for (let k = 0; k < 9; k++) a[i + 1] += a[i] / 9; });`);
  expect(stderr).toMatch(/The loop at .*main\.cjs:2:\d+ runs in order/);
});
