// explain, ensure, configure, info, crossCheck, and bad input to them all.
import { inspect } from 'node:util';
import { afterEach, describe, expect, it } from 'vitest';
import { configure, explain, info, KernelError, parallelFor } from '../dist';
import { crossCheck, type Api } from '../dist/testing';
import { over, parallel, thrownBy } from './support/check';
import { ACCESSES } from './support/programs';

const N = 2000;
const independent = (a: Float64Array) => (i: number) => (a[i] += 1);
const dependent = (a: Float64Array) => (i: number) => (a[i + 1] = a[i] + 1);
const clocked = (a: Float64Array) => (i: number) => (a[i] = Math.sign(Date.now()));
const planOf = (make: typeof independent, options = {}) =>
  explain(() => parallelFor(N, make(new Float64Array(N)), options))[0];

afterEach(() => configure({ threads: undefined, executor: undefined, simd: undefined }));

describe('explain', () => {
  it('runs each loop once, and gives its plan', () => {
    const a = new Float64Array(4);
    const plans = explain(() => [clocked, independent, dependent].forEach((make) => parallelFor(3, make(a))));
    expect([...a]).toEqual([2, 3, 4, 5]);
    expect(plans).toMatchObject([
      { engine: 'js', parallel: false, lanes: 1, bailed: 0, notes: [expect.stringContaining('`Date')] },
      { engine: 'cpu', parallel: true, bailed: 0 },
      { engine: 'cpu', parallel: false, lanes: 1, notes: [expect.stringMatching(/`a\[i \+ 1\]`.*`a\[i\]`/)] },
    ]);
  });

  it.each([
    [independent, /api\.test\.ts:\d+:\d+: compiled, in parallel on \d+ lanes and 2 threads$/],
    [dependent, /: compiled, in order\n {2}- runs in order, because .* Remedy: /],
    [clocked, /: in V8\n {2}- runs in V8, because .* Remedy: /],
  ])('prints a plan readably (%#)', (make, text) => {
    const plan = planOf(make, { threads: 2 });
    expect(String(plan)).toMatch(text);
    expect(inspect(plan)).toBe(String(plan));
  });

  it('has listings only for compiled loops and known targets', () => {
    expect(planOf(independent).ir()).toContain('define void @kernel');
    expect(thrownBy(() => planOf(clocked).ir())).toMatchObject({ code: 'ERR_KERNEL_NOT_NATIVE' });
    expect(thrownBy(() => planOf(independent).assembly('z80' as never))).toMatchObject({
      code: 'ERR_INVALID_ARG_VALUE',
    });
  });

  it('nests, and passes errors on', () => {
    const outer = explain(() => {
      expect(() => explain(() => JSON.parse('{'))).toThrow(SyntaxError);
      planOf(independent);
      parallelFor(0, () => {});
    });
    expect(outer).toHaveLength(2);
  });
});

describe('ensure', () => {
  it.each([
    ['native', clocked, 'ERR_KERNEL_NOT_NATIVE'],
    ['parallel', clocked, 'ERR_KERNEL_NOT_NATIVE'],
    ['parallel', dependent, 'ERR_KERNEL_NOT_PARALLEL'],
  ] as const)('%s refuses with the place, cause and remedy (%#)', (ensure, make, code) => {
    const a = new Float64Array(N);
    const error = thrownBy(() => parallelFor(N, make(a), { ensure }));
    expect(error).toBeInstanceOf(KernelError);
    expect(error).toMatchObject({ code, message: expect.stringMatching(/api\.test\.ts:\d+.* because .* Remedy: /) });
    expect(a.filter(Boolean).length).toBeLessThanOrEqual(1);
  });

  it('native accepts a loop that runs in order', () => {
    expect(planOf(dependent, { ensure: 'native' }).engine).toBe('cpu');
  });
});

describe('configure and info', () => {
  it('describe this machine', () => {
    const found = info();
    expect(found).toMatchObject({ threads: found.cores, executor: 'pool', simd: found.simdLevels[0], captures: true });
    expect(found.cores).toBeGreaterThan(0);
    expect(parseInt(found.llvm)).toBeGreaterThanOrEqual(14);
  });

  it('set a default that an option overrides, other keys leave alone, and undefined resets', () => {
    configure({ threads: 5 });
    configure({ simd: info().simdLevels.at(-1) });
    expect([info().threads, planOf(independent).threads, planOf(independent, { threads: 1 }).threads]).toEqual([
      5, 5, 1,
    ]);
    configure({ threads: undefined });
    expect(info()).toMatchObject({ threads: info().cores, simd: info().simdLevels.at(-1) });
  });

  it.each([
    [null, 'ERR_INVALID_ARG_TYPE'],
    [{ threads: 7, warnings: 'no' }, 'ERR_INVALID_ARG_TYPE'],
    [{ threads: 0 }, 'ERR_OUT_OF_RANGE'],
    [{ threads: 7, thread: 2 }, 'ERR_INVALID_ARG_VALUE'],
    [{ simd: process.arch === 'x64' ? 'neon' : 'sse' }, 'ERR_KERNEL_UNAVAILABLE'],
  ])('refuse %j, and change nothing', (settings, code) => {
    const before = info();
    expect(thrownBy(() => configure(settings as never))).toMatchObject({ code });
    expect(info()).toEqual(before);
  });
});

describe.runIf(info().openmp)('the OpenMP executor', () => {
  it.each(Object.entries(ACCESSES))('runs %s', (_, kernel) => {
    expect(parallel(over(kernel), { executor: 'openmp', threads: 3 }).plan.threads).toBe(3);
  });
});

describe('crossCheck', () => {
  /** A scenario that is not repeatable stands in for a fault in the compiler. */
  const differing =
    (...runs: (() => unknown)[]) =>
    () =>
      runs.shift()!();
  const fail = (error: Error) => () => {
    throw error;
  };

  it('runs the scenario in V8 and then compiled, and returns its result', () => {
    const compiledLoops: number[] = [];
    const result = crossCheck((api: Api) => {
      const a = Float64Array.of(NaN, 1);
      compiledLoops.push(explain(() => api.parallelFor(2, independent(a))).length);
      return { a };
    });
    expect(compiledLoops).toEqual([0, 1]);
    expect(result).toEqual({ a: Float64Array.of(NaN, 2) });
  });

  it.each<[unknown, unknown, string]>([
    [{ a: Float64Array.of(1, 0, 2) }, { a: Float64Array.of(1, -0, 3) }, 'result.a[1] is -0, where V8 gives 0'],
    [[1, [2n]], [1, [3n]], 'result[1][0] is 3n, where V8 gives 2n'],
    [new Int8Array(1), new Int8Array(2), 'result.length is 2'],
    [new Int8Array(1), new Uint8Array(1), 'result is Uint8Array'],
    [{ a: 1 }, { b: 1 }, 'the keys of result'],
    [new Map([[1, 2]]), new Map([[1, 3]]), 'is 3, where V8 gives 2'],
  ])('names the first difference (%#)', (first, second, text) => {
    const error = thrownBy(() =>
      crossCheck(
        differing(
          () => first,
          () => second,
        ),
      ),
    );
    expect(error).toMatchObject({ code: 'ERR_KERNEL_MISMATCH', message: expect.stringContaining(text) });
  });

  it('compares errors too', () => {
    expect(() => crossCheck(fail(new RangeError('both')))).toThrow(new RangeError('both'));
    expect(() => crossCheck(differing(fail(new Error('a')), fail(new Error('b'))))).toThrow(/error\.message is 'b'/);
    expect(() => crossCheck(differing(fail(new Error('a')), () => 1))).toThrow(/only V8 threw/);
  });
});

describe('bad input is refused before anything runs', () => {
  const TYPE = [TypeError, 'ERR_INVALID_ARG_TYPE'] as const;
  const VALUE = [TypeError, 'ERR_INVALID_ARG_VALUE'] as const;
  const RANGE = [RangeError, 'ERR_OUT_OF_RANGE'] as const;
  let calls = 0;
  const body = () => calls++;
  const cases = (what: string, kind: readonly [unknown, string], values: unknown[]) =>
    values.map((value) => [what, value, ...kind] as const);
  const run: Record<string, (value: never) => unknown> = {
    range: (range) => parallelFor(range as number, body),
    body: (body) => parallelFor(3, body),
    options: (options) => parallelFor(3, body, options),
    explain,
    crossCheck,
  };

  it.each([
    ...cases('range', TYPE, [undefined, null, '3', 3n, {}, { start: 0 }, { start: '0', end: 3 }, [2, '2'], [[2]]]),
    ...cases('range', RANGE, [
      1.5,
      NaN,
      Infinity,
      2 ** 53,
      [],
      [1, 1, 1, 1],
      [2, 0.5],
      [2 ** 30, 2 ** 30],
      { start: 0.5, end: 3 },
    ]),
    ...cases('body', TYPE, [
      undefined,
      'i => i',
      {},
      async () => calls++,
      function* () {
        yield calls++;
      },
    ]),
    ...cases('options', TYPE, [null, 4, [], { args: 1 }, { threads: '2' }, { independent: 1 }]),
    ...cases('options', RANGE, [{ threads: 0 }, { threads: 1.5 }, { threads: 1e9 }, { args: Array(257) }]),
    ...cases('options', VALUE, [{ ensure: true }, { executor: 'tbb' }, { device: 'tpu' }, { thread: 2 }]),
    ...cases('explain', TYPE, [undefined]),
    ...cases('crossCheck', TYPE, [undefined, async () => {}]),
  ])('%s (%#)', (what, value, Class, code) => {
    const error = thrownBy(() => run[what](value as never));
    expect(error).toBeInstanceOf(Class);
    expect(error).toMatchObject({ code });
    expect(calls).toBe(0);
  });
});
