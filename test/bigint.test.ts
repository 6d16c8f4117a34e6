// BigInts have JavaScript's unbounded meaning, whatever width compiled code gives them.
import { describe, expect, it } from 'vitest';
import type { Api } from '../dist/testing';
import { compiled, errorOfLoop, ITEMS, parallel } from './support/check';
import { BIGINTS, makeData, pairs } from './support/data';

const MASK = 2n ** 64n - 1n;

/** One loop that keeps the low 128 bits of each expression of `x`, `y` and `i`, and the nearest double to it. */
function evaluating(line: string, Left: BigInt64ArrayConstructor | BigUint64ArrayConstructor = BigInt64Array) {
  const expressions = line.split('; ');
  const stores = expressions.map(
    (expression, k) => `{ const r = BigInt(${expression}), at = ${expressions.length} * i + ${k};
      low[at] = r; high[at] = r >> 64n; nearest[at] = Number(r); }`,
  );
  const make = new Function(
    'a',
    'b',
    '{ low, high, nearest }',
    `return (i) => { let x = a[i], y = b[i]; ${stores.join('')} }`,
  );
  const [left, right] = pairs(BIGINTS);
  const length = left.length * expressions.length;
  return ({ parallelFor }: Api) => {
    const outs = { low: new BigInt64Array(length), high: new BigInt64Array(length), nearest: new Float64Array(length) };
    parallelFor(left.length, make(new Left(left), new BigInt64Array(right), outs));
    return outs;
  };
}

describe.each([BigInt64Array, BigUint64Array])('with a %o on the left', (Left) => {
  it.each([
    'x + y; x - y; x * y; -x; ~x; x++; --y',
    'y ? x / y : 0n; y ? x % y : 0n; x / -3n; (x * y) % (2n ** 61n - 1n)',
    'x & y; x | y; x ^ y; x << (y & 63n); x >> (y & 127n); x << -(y & 7n); (x & 0xffffn) ** 3n',
    'x < y; x >= y; x === y; x == Number(y); x < Number(y) + 0.5; x < NaN; !x; x && y; x || y',
    'BigInt.asIntN(7, x * y); BigInt.asUintN(100, x * y); BigInt.asUintN(0, x); BigInt.asIntN(i % 70, x); Number(x)',
  ])('%s', (line) => {
    expect(parallel(evaluating(line, Left)).plan.engine).toBe('cpu');
  });
});

it.each(['x * y * x * y * x', 'x ** (y & 7n)', 'x << y % 300n'])(
  'V8 finishes the items where %s is too wide',
  (line) => {
    const { plan } = compiled(evaluating(line));
    expect(plan.parallel).toBe(true);
    expect(plan.bailed).toBeGreaterThan(0);
    expect(plan.bailed).toBeLessThan(BIGINTS.length ** 2);
  },
);

it('drops the high bits that nothing observes', () => {
  expect(parallel(evaluating('BigInt.asUintN(64, x * y * x * y * x + y)')).plan.ir()).not.toMatch(/mul.* i256/);
});

it.each([
  ['x / y', RangeError],
  ['x % y', RangeError],
  ['2n ** (y % 3n)', RangeError],
  ['i / 2', RangeError],
  ['BigInt.asUintN(9 - i, x)', RangeError],
  ['i > 9 ? x + 1 : x', TypeError],
  ['i > 9 ? x >>> y : x', TypeError],
  ['i > 9 ? +x : x', TypeError],
])("%s throws V8's error", (line, Type) => {
  const scenario = evaluating(line);
  expect(compiled((api) => errorOfLoop(() => scenario(api))).result).toBeInstanceOf(Type);
});

describe('with no item handed to V8', () => {
  it('splitmix64', () => {
    const seed = 0n;
    const { result } = parallel(({ parallelMap }) =>
      parallelMap(new BigUint64Array(ITEMS), (_, i) => {
        let z = (seed + BigInt(i + 1) * 0x9e3779b97f4a7c15n) & MASK;
        z = ((z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n) & MASK;
        z = BigInt.asUintN(64, (z ^ (z >> 27n)) * 0x94d049bb133111ebn);
        return z ^ (z >> 31n);
      }),
    );
    expect(result[0]).toBe(0xe220a8397b1dcdafn);
  });

  it('splitmix64 with its state in a captured variable', () => {
    const { plan } = compiled(({ parallelFor }) => {
      const out = new BigUint64Array(ITEMS);
      let state = 5n;
      parallelFor(ITEMS, (i) => {
        let z = (state = BigInt.asUintN(64, state + 0x9e3779b97f4a7c15n));
        z = BigInt.asUintN(64, (z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n);
        z = BigInt.asUintN(64, (z ^ (z >> 27n)) * 0x94d049bb133111ebn);
        out[i] = z ^ (z >> 31n);
      });
      return { out, state };
    });
    expect(plan.bailed).toBe(0);
  });

  it('FNV-1a 64', () => {
    const { bytes } = makeData(6 * ITEMS);
    bytes.set(Buffer.from('foobar'));
    const { result } = parallel(({ parallelMap }) =>
      parallelMap(new BigUint64Array(ITEMS), (_, i) => {
        let hash = 0xcbf29ce484222325n;
        for (let k = 0; k < 6; k++) hash = ((hash ^ BigInt(bytes[6 * i + k])) * 0x100000001b3n) % 2n ** 64n;
        return hash;
      }),
    );
    expect(result[0]).toBe(0x85944171f73967e8n);
  });

  describe('modular exponentiation', () => {
    const words = new BigUint64Array(makeData(ITEMS).longs.buffer);

    function power(base: bigint, exponent: bigint, modulus: bigint): bigint {
      let product = 1n;
      for (base %= modulus; exponent > 0n; exponent >>= 1n) {
        if (exponent & 1n) product = (product * base) % modulus;
        base = (base * base) % modulus;
      }
      return product;
    }

    it.each([1_000_000_007n, 2n ** 64n - 59n])("keeps Fermat's little theorem for %s", (prime) => {
      const { result } = parallel((api) => api.parallelMap(words, (base) => power(base, prime - 1n, prime)));
      expect(new Set(result)).toEqual(new Set([1n]));
    });

    it('with a modulus for each item', () => {
      const { plan } = parallel((api) =>
        api.parallelMap(words, (base, i) => power(base, ~base & MASK, words[ITEMS - 1 - i])),
      );
      expect(plan.engine).toBe('cpu');
    });
  });
});

it('calls what has replaced BigInt.asUintN', () => {
  const original = BigInt.asUintN;
  const lowBytes = (api: Api) => api.parallelMap(BigInt64Array.of(-1n), (x) => BigInt.asUintN(8, x))[0];
  expect(parallel(lowBytes).result).toBe(255n);
  BigInt.asUintN = (bits, x) => (bits === 8 ? 42n : original(bits, x));
  try {
    expect(compiled(lowBytes).result).toBe(42n);
  } finally {
    BigInt.asUintN = original;
  }
});

it('takes products modulo 64 bits exactly, at every size of operand', () => {
  const edges = [1n, 2n, 3n, 2n ** 31n, 2n ** 32n - 1n, 2n ** 32n, 2n ** 53n + 1n, 2n ** 63n, MASK - 58n, MASK];
  let seed = 1n;
  const next = () => (seed = (seed * 6364136223846793005n + 1442695040888963407n) & MASK);
  const word = () =>
    next() >> 62n ? (next() >> ((next() >> 58n) * (next() >> 63n))) | 1n : edges[Number(next() >> 40n) % 10];
  const [a, b, m] = [0, 1, 2].map(() => BigUint64Array.from({ length: 30_000 }, word));
  const { plan } = parallel(({ parallelFor }) => {
    const out = new BigUint64Array(2 * a.length);
    parallelFor(a.length, (i) => {
      out[2 * i] = (a[i] * b[i]) % m[i];
      out[2 * i + 1] = ((m[i] >> 1n) * b[i]) % m[i];
    });
    return out;
  });
  expect(plan.ir('avx512')).toMatch(/llvm\.rint\.v/);
});
