// Two kernels from end to end: row sums with many captures, and the remainder of 64-bit integers.
import { describe, expect, it } from 'vitest';
import type { Api } from '../dist/testing';
import { compiled, errorOfLoop, parallel } from './support/check';
import { BIGINTS, noise, pairs } from './support/data';

describe('row sums', () => {
  const ROWS = 4096;
  const ones = () => new Int32Array(ROWS).fill(1);

  /** The captures are those of one closure, and each call first applies its changes to them. */
  function rowSums(...calls: { a?: Int32Array | null; base?: number; stride?: number; limit?: number }[]) {
    return ({ parallelFor }: Api) => {
      let a: Int32Array | null = ones();
      let b: Int32Array = ones();
      let [res, base, stride, limit] = [ones(), 0, 4, 4092];
      const body = (row: number) => {
        res[row] = 0;
        if (a !== null) for (let col = base; col < limit; col += stride) res[row] += a[col] + b[col] + stride;
      };
      return calls.map((changes) => {
        ({ a = a, base = base, stride = stride, limit = limit } = changes);
        [res, b] = [ones(), a?.toReversed() ?? b];
        parallelFor(ROWS, body);
        return res;
      });
    };
  }

  it('gives 6138 for each row of ones, on several lanes and threads', () => {
    const { result, plan } = parallel(rowSums({}), { threads: 3 });
    expect(new Set(result[0])).toEqual(new Set([6138]));
    expect(plan.lanes).toBeGreaterThan(1);
    expect(plan.threads).toBe(3);
  });

  it('wraps on random data', () => {
    expect(parallel(rowSums({ a: noise(ROWS) })).plan.lanes).toBeGreaterThan(1);
  });

  it('sees new captures on each call', () => {
    const { result } = parallel(rowSums({}, { a: noise(ROWS), base: 3, stride: 7, limit: 1000 }, { a: null }));
    expect(result[2]).toEqual(new Int32Array(ROWS));
  });

  it.each([{ limit: ROWS + 9, base: 4000 }, { base: -8, limit: 99 }, { stride: 0.5, limit: 9.25 }, { limit: NaN }])(
    'follows V8 after a change to %o',
    (changes) => {
      expect(parallel(rowSums({}, changes)).plans).toHaveLength(2);
    },
  );
});

type Remainders = (api: Api, out: BigInt64Array, a: BigInt64Array, b: BigInt64Array) => void;

describe.each<[string, Remainders]>([
  ['closure', (api, out, a, b) => api.parallelFor(out.length, (i) => void (out[i] = a[i] % b[i]))],
  ['args', (api, ...args) => api.parallelFor(args[0].length, (i, out, a, b) => void (out[i] = a[i] % b[i]), { args })],
])('64-bit remainders by %s', (_, remainders) => {
  const of = (a: Iterable<bigint>, b: Iterable<bigint>) => (api: Api) => {
    const out = BigInt64Array.from(a).fill(99n);
    remainders(api, out, BigInt64Array.from(a), BigInt64Array.from(b));
    return out;
  };

  it('take the sign of the dividend, and are exact above 2^53', () => {
    const { result } = parallel(of([7n, -7n, 7n, 2n ** 53n + 1n, -(2n ** 63n)], [3n, 3n, -3n, 2n, -1n]));
    expect([...result]).toEqual([1n, -1n, 1n, 1n, 0n]);
  });

  it('hold for every pair of awkward values', () => {
    expect(parallel(of(...pairs(BIGINTS, BIGINTS.slice(1))), { threads: 2 }).plan.threads).toBe(2);
  });

  it('hold for operands of every size', () => {
    const column = (seed: number, shift: (i: number) => number) =>
      new BigInt64Array(noise(2 * 20_000, seed).buffer).map((x, i) => x >> BigInt(shift(i) % 63) || 1n);
    const [a, b] = [column(1, (i) => i >> 6), column(2, (i) => i)];
    expect(parallel(of(a, b)).result).toEqual(a.map((x, i) => x % b[i]));
  });

  it("throw V8's RangeError for a zero divisor, after the earlier items", () => {
    const { result } = compiled((api) => {
      const [out, a, b] = [0n, 17n, 5n].map((value) => new BigInt64Array(5000).fill(value));
      b[3001] = 0n;
      return { error: errorOfLoop(() => remainders(api, out, a, b)), done: out.subarray(0, 3002) };
    });
    expect(result.error).toEqual(new RangeError('Division by zero'));
    expect(result.done.indexOf(0n)).toBe(3001);
  });
});
