// Operators, Math, typed arrays and BigInt, over every pair of awkward values. Bodies are made from text, since
// TypeScript would refuse many of them.
import { describe, expect, it } from 'vitest';
import type { Api } from '../dist/testing';
import { compiled, parallel } from './support/check';
import { BIGINTS, DOUBLES, INTEGERS, pairs } from './support/data';

interface ArrayClass {
  from(values: never[]): ArrayLike<unknown>;
  new (length: number): ArrayLike<unknown>;
}

/** One loop that stores each expression of `x`, `y` and `i` in an array of its own. */
function evaluating(expressions: string[], In: ArrayClass, columns: unknown[][], Out: ArrayClass = Float64Array) {
  const stores = expressions.map((expression, k) => `out${k}[i] = (${expression});`);
  const names = expressions.map((_, k) => `out${k}`);
  const make = new Function('a', 'b', ...names, `return (i) => { let x = a[i], y = b[i]; ${stores.join(' ')} }`);
  return ({ parallelFor }: Api) => {
    const outs = expressions.map(() => new Out(columns[0].length));
    parallelFor(columns[0].length, make(...columns.map((column) => In.from(column as never[])), ...outs));
    return Object.fromEntries(expressions.map((expression, k) => [expression, outs[k]]));
  };
}

/** Each line is one kernel, with its expressions set apart by semicolons. */
const lines = (text: string) => text.trim().split(/\s*\n\s*/);
const expressionsOf = (line: string) => line.split('; ');

describe.each([Float64Array, Float32Array, Int32Array, Uint32Array, Uint8Array].map((In) => [In.name, In] as const))(
  'on a %s',
  (_, In) => {
    it.each(
      lines(`
        x + y; x - y; x * y; x / y; -x; +x; x * y + x
        x % y; x % 7; x % -4; x % 1; x / 4; x / 3
        x & y; x | y; x ^ y; ~x; x << y; x >> y; x >>> y; x >>> 0
        (x + y) | 0; (x * y) | 0; (x * y) >>> 0; (x / y) | 0; (x % y) | 0; (x / 10) | 0; -x | 0
        x < y; x <= y; x > y; x >= y; x == y; x != y; x === y; x !== y; !(x < y)
        x && y; x || y; x ?? y; !x; x ? y : -0; (x > 0) + (y > 0); (x, y); void x
        x++; ++x; y--; --y; x += y; x *= 2; x -= 1; y /= 2; x >>= 1; x ^= y; x ||= 5; y &&= x; x ??= y
        Math.abs(x); Math.sqrt(x); Math.sign(x); Math.fround(x); Math.fround(x * y); Math.clz32(x); Math.imul(x, y)
        Math.floor(x); Math.ceil(x); Math.round(x); Math.trunc(x); Math.floor(x / y); Math.round(x / 2); Math.ceil(x / -8)
        Math.min(x, y); Math.max(x, y); Math.min(x, y, 0); Math.max(-0, x); Math.max(); Math.min(x); Math.PI * x; x ** 2
        isNaN(x); isFinite(x); Number.isInteger(x); Number.isNaN(x / y); Number(x > y); Boolean(x); typeof x === 'number'
      `),
    )('%s', (line) => {
      expect(parallel(evaluating(expressionsOf(line), In, pairs(DOUBLES))).plan.engine).toBe('cpu');
    });
  },
);

describe('null, undefined and booleans', () => {
  it.each(
    lines(`
      a[x]; a[-1]; a[i + 0.5]; a[a.length]; a[i - 5] + 1; a[i + 5] | 0
      a[x] === undefined; a[x] == null; a[x] === null; a[x] ?? 7; typeof a[x] === 'undefined'; a[x] === b[y]
      (x ? null : y) + 1; (x ? null : undefined) == null; (x ? null : y) >= 0; (x ? null : y) == 0; (x ? true : y) === 1
      x == true; true + x; null * x; undefined < x; a?.length; (x ? a : null)?.[i]; (x > y ? a : b)[i]
    `),
  )('%s', (line) => {
    expect(parallel(evaluating(expressionsOf(line), Float64Array, pairs(DOUBLES))).plan.engine).toBe('cpu');
  });
});

describe.each([
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array],
])('%o', (Type) => {
  it('converts what is stored in it', () => {
    const expressions = ['x', 'x + y', 'x | 0', 'x >>> 0', 'x > y', 'b[i + 9]', 'null'];
    expect(parallel(evaluating(expressions, Float64Array, pairs(DOUBLES), Type)).plan.engine).toBe('cpu');
  });

  it('is read densely, backwards, with gaps, at random and out of range', () => {
    const expressions = ['x - y', 'a[a.length - 1 - i]', 'a[3 * i]', 'a[(i * 37) & 255]', 'b[y]', 'a.length'];
    expect(parallel(evaluating(expressions, Type, pairs(INTEGERS))).plan.engine).toBe('cpu');
  });
});

describe('views', () => {
  it.each<[string, () => Uint8Array]>([
    ['a Buffer', () => Buffer.alloc(200).subarray(3, 103)],
    ['shared memory', () => new Uint8Array(new SharedArrayBuffer(200), 1, 100)],
    ['a subclass', () => new (class Bytes extends Uint8Array {})(new ArrayBuffer(200), 7, 100)],
    ['an empty view', () => new Uint8Array(new ArrayBuffer(200), 50, 0)],
  ])('%s drops the writes that are out of range', (_, make) => {
    const { result } = parallel(({ parallelFor }) => {
      const view = make();
      parallelFor({ start: -40, end: 150 }, (i) => void (view[i] += 1 + view.length));
      return { all: new Uint8Array(view.buffer), length: view.length };
    });
    expect(result.all.filter(Boolean)).toHaveLength(result.length);
  });
});

describe.each([BigInt64Array, BigUint64Array])('BigInts of a %o', (Type) => {
  it.each(
    lines(`
      x + y; x - y; x * y; -x; ~x; x & y; x | y; x ^ y; ++x; y--
      x / (y || 1n); x % (y || 1n); x / 10n; x % -7n
      x << 3n; x >> 3n; x >> 70n; x << -2n; x >> (y & 63n); x << (y & 63n)
      (x + y) >> 1n; (x * y) >> 64n; (x * y) % 1000000007n; (x - y) / 3n
      BigInt.asIntN(32, x); BigInt.asUintN(7, x); BigInt.asUintN(64, x * y) >> 32n; BigInt.asIntN(64, x + y) / 2n
      x < y ? x : y; x && y; BigInt(i) * x; BigInt(x > y)
    `),
  )('%s', (line) => {
    expect(parallel(evaluating(expressionsOf(line), Type, pairs(BIGINTS), Type)).plan.engine).toBe('cpu');
  });

  it.each(
    lines(`
      x < y; x >= y; x === y; x != y; x + y > x; x * y < 0n; !x; typeof x === 'bigint'
      Number(x); Number(x * y); Number(x & 255n) / 2
      x < 0.5; x == 1; x === 1; x > 9007199254740992; x <= NaN
    `),
  )('%s', (line) => {
    expect(compiled(evaluating(expressionsOf(line), Type, pairs(BIGINTS))).plan.parallel).toBe(true);
  });
});
