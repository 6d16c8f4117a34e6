// parallelReduce, parallelScan, parallelMap and parallelFilter.
import { describe, expect, it } from 'vitest';
import { configure, info, parallelFilter, parallelMap, parallelReduce, parallelScan } from '../dist';
import type { Api } from '../dist/testing';
import { agree, compiled, errorOfLoop, ITEMS, parallel, thrownBy } from './support/check';
import { makeData, noise, type Data } from './support/data';

type Case = [name: string, run: (api: Api, data: Data) => unknown];

/** More than one block of a reduction, and no multiple of one. */
const N = 9001;
/** Enough for several windows, and for a light sum to be fused. */
const LONG = 300_007;

const add = (x: number, y: number) => x + y;
const addBig = (x: bigint, y: bigint) => x + y;
const decay = (x: number, y: number) => 0.999 * x + y;

/** The data is part of the result, so that a stray store shows. */
const on =
  (run: Case[1], n = N) =>
  (api: Api) => {
    const data = makeData(n);
    return { result: run(api, data), data };
  };

describe('floats have the same bits', () => {
  const values = Float64Array.from(noise(LONG), (x) => x / 3e8);
  const regrouped = ({ parallelReduce, parallelScan }: Pick<Api, 'parallelReduce' | 'parallelScan'>) => [
    parallelReduce(LONG, (i) => values[i], add, 0.1),
    parallelReduce([600, 500], (y, x) => values[y * 500 + x], add, 0.1),
    parallelScan(LONG, (i) => values[i], add, 0.1, new Float64Array(LONG)),
  ];

  it.each([1, 2, 5])('in V8 and on %i threads', (threads) => {
    const { result, plans } = parallel(regrouped, { threads });
    expect(plans.map((plan) => plan.threads)).toEqual([threads, threads, threads]);
    // Otherwise these values would not show a change of grouping.
    expect(result[0]).not.toBe(values.reduce(add, 0.1));
    expect(result[0]).toBeCloseTo(values.reduce(add, 0.1), 6);
  });

  it.each(info().simdLevels.slice(1))('in V8 and on %s', (simd) => {
    const before = info().simd;
    configure({ simd });
    try {
      expect(parallel(regrouped).plans).toHaveLength(3);
    } finally {
      configure({ simd: before });
    }
  });

  it('whichever engine each call chooses', () => {
    const { result } = parallel(regrouped);
    for (let call = 0; call < 4; call++) {
      const [sum, sumOfRows, prefixes] = regrouped({ parallelReduce, parallelScan });
      expect([sum, sumOfRows]).toEqual(result.slice(0, 2));
      expect((prefixes as Float64Array).every((x, i) => x === (result[2] as Float64Array)[i])).toBe(true);
    }
  });
});

describe.each([0, 1, 33, 4096, 4097, N])('over %i items', (n) => {
  it('`initial` is used once', () => {
    const { result } = parallel(({ parallelReduce, parallelScan }) => ({
      sum: parallelReduce(n, (i) => i, add, 1000),
      prefixes: parallelScan(n, (i) => i, add, 1000, new Float64Array(n)),
    }));
    expect(result.sum).toBe(1000 + (n * (n - 1)) / 2);
    expect(result.prefixes).toEqual(Float64Array.from({ length: n }, (_, i) => 1000 + (i * (i + 1)) / 2));
  });

  it('map and filter give what the methods give', () => {
    const array = noise(n);
    const [scale, isOdd] = [(x: number, i: number) => x / 3 + i, (x: number) => x & 1];
    const { result } = parallel((api) => [api.parallelMap(array, scale), api.parallelFilter(array, isOdd)]);
    expect(result).toEqual([array.map(scale), array.filter(isOdd)]);
  });
});

// prettier-ignore
describe('parallelReduce', () => {
  it.each<Case>([
    ['a product', (api, { n, a }) => api.parallelReduce(n, (i) => 1 + a[i] / 99, (x, y) => x * y, 2)],
    ['a sum of -0', (api, { n }) => api.parallelReduce(n, () => -0, add, -0)],
    ['a sum with a read out of range', (api, { n, a }) => api.parallelReduce(n, (i) => a[i + 1], add, 0)],
    ['three dimensions', (api) => api.parallelReduce([{ start: 2, end: 7 }, 10, { start: -3, end: 90 }], (z, y, x) => z / 7 + y / 3 + x, add, 0)],
    ['a body with args', (api, { n, a }) => api.parallelReduce(n, (i, values, k) => values[i] * k, add, 0, { args: [a, 3] })],
    ['a body that also stores', (api, { n, a, out }) => api.parallelReduce(n, (i) => (out[i] = 2 * a[i]), add, 0)],
    ['Math.max', (api, { n, a }) => api.parallelReduce(n, (i) => a[i], Math.max, -Infinity)],
    ['a comparison', (api, { n, a }) => api.parallelReduce(n, (i) => a[i], (x, y) => (y < x ? y : x), Infinity)],
    ['exclusive or', (api, { n, ints }) => api.parallelReduce(n, (i) => ints[i], (x, y) => x ^ y, 5)],
    ['a wrapping sum', (api, { n, ints }) => api.parallelReduce(n, (i) => ints[i], (x, y) => (x + y) | 0, 5)],
    ['all', (api, { n, a }) => api.parallelReduce(n, (i) => a[i] < 3.99, (x: boolean, y) => x && y, true)],
    ['a sum of BigInts beyond 64 bits', (api, { n, longs }) => api.parallelReduce(n, (i) => longs[i], addBig, 2n ** 100n)],
  ])('runs %s in parallel', (_, run) => {
    expect(parallel(on(run), { threads: 3 }).plan.threads).toBe(3);
  });

  it('keeps the order of the operands of an `associative` combine', () => {
    const { a } = makeData(N);
    const coarse = a.map(Math.round);
    const firstOfGreatest = (j: number, k: number) => (coarse[k] > coarse[j] ? k : j);
    const { result } = parallel((api) => api.parallelReduce(N, (i) => i, firstOfGreatest, 0, { associative: true }));
    expect(result).toBe(coarse.indexOf(4));
  });

  it('applies any other combine in order', () => {
    const { a } = makeData(N);
    const { result, plan } = compiled((api) => api.parallelReduce(N, (i) => a[i], decay, 1));
    expect([result, plan.parallel]).toEqual([a.reduce(decay, 1), false]);
    expect(String(plan)).toMatch(/associative/);
  });

  it('concatenates from the first string on', () => {
    const { result } = agree((api) => api.parallelReduce(6, (i) => (i === 3 ? 'x' : i) as number, add, 0));
    expect(result).toBe('3x45');
  });
});

// prettier-ignore
describe('parallelScan', () => {
  it.each<Case>([
    ['in place', (api, { n, a }) => api.parallelScan(n, (i) => a[i], add, 1, a)],
    ['into floats', (api, { n, a, floats }) => api.parallelScan(n, (i) => a[i], add, 1, floats)],
    ['into bytes', (api, { n, bytes }) => api.parallelScan(n, (i) => bytes[i], add, 1, bytes)],
    ['into an empty plain array', (api, { n, a }) => api.parallelScan(n, (i) => a[i], add, 1, [] as number[])],
    ['for a maximum', (api, { n, a, out }) => api.parallelScan(n, (i) => a[i] * i, Math.max, 1, out)],
    ['with `associative`', (api, { n, a, out }) => api.parallelScan(n, (i) => a[i], (x, y) => (y > 3 ? y : x), 0, out, { associative: true })],
  ])('runs %s in parallel', (_, run) => {
    expect(parallel(on(run), { threads: 3 }).plan.threads).toBe(3);
  });

  it.each<Case>([
    ['BigInts', (api, { n, longs }) => api.parallelScan(n, (i) => longs[i], addBig, 7n, new BigInt64Array(n))],
    ['a combine that is not associative', (api, { n, a, out }) => api.parallelScan(n, (i) => a[i], decay, 1, out)],
    ['a body that reads the last prefix', (api, { n, a, out }) => api.parallelScan(n, (i) => (i > 0 ? a[i] - out[i - 1] / 9 : 0), add, 1, out)],
    ['an output that overlaps the input', (api, { n, a }) => api.parallelScan(n - 1, (i) => a[i] / -3, add, 1, a.subarray(1))],
  ])('compiles %s', (_, run) => {
    expect(compiled(on(run), { threads: 3 }).plan.bailed).toBe(0);
  });
});

// prettier-ignore
describe('parallelMap and parallelFilter', () => {
  class Samples extends Float32Array {}
  const holey = Object.assign(new Array<number>(9), { 1: 5, 2: -1, 6: 0.5 });

  it.each<[string, () => ArrayLike<unknown>]>([
    ['clamped bytes', () => makeData(ITEMS).pixels],
    ['BigInts', () => makeData(ITEMS).longs],
    ['a Buffer', () => Buffer.from(makeData(ITEMS).bytes)],
    ['a subclass', () => Samples.from(makeData(ITEMS).a)],
    ['a plain array', () => [...makeData(ITEMS).a]],
    ['a plain array with holes', () => holey],
    ['an empty plain array', () => []],
  ])('give what the methods of %s give', (_, make) => {
    const array = make() as number[];
    const [twice, rises] = [(x: number) => x + x, (x: number, i: number, all: readonly number[]) => i === 0 || x > all[i - 1]];
    const { result } = parallel((api) => [api.parallelMap(array, twice), api.parallelFilter(array, rises)]);
    expect(result).toStrictEqual([array.map(twice), array.filter(rises)]);
  });

  it.each<Case>([
    ['another type', (api, { longs, out }) => api.parallelMap(longs, (x) => Number(x), { into: out }) === out],
    ['the input', (api, { a }) => api.parallelMap(a, (x, _, __, k) => x * k, { into: a, args: [3] }) === a],
    ['a plain array', (api, { a }) => api.parallelMap(a, Math.abs, { into: [] as number[] }).length === a.length],
  ])('map `into` %s', (_, run) => {
    expect(parallel(on(run, ITEMS)).result.result).toBe(true);
  });

  it.each<Case>([
    ['a map into a later part of its input', (api, { n, a }) => api.parallelMap(a.subarray(0, n - 1), (x) => x + 1, { into: a.subarray(1) })],
    ['a test that changes the array', (api, { a }) => api.parallelFilter(a, (x, i) => (a[i] = -x) < 0)],
  ])('run %s in order', (_, run) => {
    expect(compiled(on(run, ITEMS)).plan.parallel).toBe(false);
  });
});

// prettier-ignore
it.each<Case>([
  ['a reduction', (api, { n, a }) => api.parallelReduce(n, (i) => a[i], decay, 0)],
  ['a scan', (api, { n, a, out }) => api.parallelScan(n, (i) => a[i], decay, 0, out)],
  ['a filter', (api, { a, out }) => api.parallelFilter(a, (x, i) => (out[i] = x) > 0)],
])('`independent` vouches for the body, and leaves %s in order', (_, run) => {
  expect(compiled(on(run), { independent: true, threads: 3 }).plan.parallel).toBe(false);
});

it('an `associative` combine may give what is no number', () => {
  const common = (x: number | null, y: number | null) => (x === y ? x : null);
  const options = { associative: true };
  const { result } = parallel((api) => [
    api.parallelReduce(N, (i) => (i === 5000 ? 1 : 0), common, 0, options),
    api.parallelScan(N, (i) => (i === 5000 ? 1 : 0), common, 0, [] as (number | null)[], options).at(-1),
  ]);
  expect(result).toEqual([null, null]);
});

describe('the lowest item throws its own error', () => {
  const checked = (i: number): number => {
    if (i % 2500 === 2499) throw new RangeError(`item ${i}`);
    return i / 7;
  };

  it.each<[string, (api: Api, out: Float64Array) => unknown]>([
    ['parallelReduce', (api) => api.parallelReduce(N, checked, add, 0)],
    ['parallelScan', (api, out) => api.parallelScan(N, checked, add, 0, out)],
    ['parallelMap', (api, into) => api.parallelMap(noise(N), (_, i) => checked(i), { into })],
    ['parallelFilter', (api) => api.parallelFilter(noise(N), (_, i) => checked(i) > 9)],
  ])('in %s', (_, run) => {
    const scenario = (api: Api) => {
      const out = new Float64Array(N);
      return { error: errorOfLoop(() => run(api, out)), done: out.subarray(0, 2500) };
    };
    const { result, plan } = compiled(scenario, { threads: 3 });
    expect([String(result.error), plan.parallel]).toEqual(['RangeError: item 2499', true]);
  });
});

// prettier-ignore
it.each<[RegExp, () => unknown]>([
  [/^TypeError.*combine must be a function/, () => parallelReduce(3, Number, undefined as never, 0)],
  [/^TypeError.*range must be a count/, () => parallelReduce(noise(3) as never, Number as never, add, 0)],
  [/^TypeError.*associative must be true or false/, () => parallelReduce(3, Number, add, 0, { associative: 1 as never })],
  [/^TypeError.*n must be a count/, () => parallelScan([3] as never, Number, add, 0, [])],
  [/^TypeError.*out must be an array/, () => parallelScan(3, Number, add, 0, undefined as never)],
  [/^RangeError.*out.length must be at least 3/, () => parallelScan(3, Number, add, 0, noise(2))],
  [/^TypeError.*array must be an array/, () => parallelMap('abc' as unknown as number[], Number)],
  [/^TypeError.*async/, () => parallelMap([1], async (x) => x)],
  [/^RangeError.*into.length must be at least 3/, () => parallelMap(noise(3), Number, { into: noise(2) })],
  [/^TypeError.*only parallelMap takes/, () => parallelFilter([1], Boolean, { into: [] } as never)],
])('refuses a bad argument with %s', (message, run) => {
  expect(String(thrownBy(run))).toMatch(message);
});
