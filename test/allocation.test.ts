// Objects that a loop makes and that outlive it.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { explain, parallelFor } from '../dist';
import { compiled, ITEMS as n, parallel } from './support/check';

setFlagsFromString('--expose-gc');
const gc = runInNewContext('gc');

class Vec3 {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }
}

describe.each([24, 250_000])('with %d items', (count) => {
  test.each([1, 3])('of which one in %d allocates, each dispatch makes objects of its own', (every) => {
    const out = new Array(count).fill(null);
    const body = (i) => {
      if (i % every === 0) out[i] = new Vec3(i, i + 1, i + 2);
    };
    const dispatch = () => {
      const [plan] = explain(() => parallelFor(count, body, { ensure: 'parallel' }));
      expect(plan.bailed).toBe(0);
      return out.slice();
    };
    const saved = dispatch();
    gc();
    const [second, third] = [dispatch(), dispatch()];
    gc();
    const isRight = (v, i) =>
      i % every ? v === null : v instanceof Vec3 && JSON.stringify(v) === JSON.stringify(new Vec3(i, i + 1, i + 2));
    for (const copy of [saved, second, third]) expect(copy.every(isRight)).toBe(true);
    expect(new Set([...saved, ...second, ...third].filter(Boolean)).size).toBe(3 * Math.ceil(count / every));
  });
});

const collecting =
  (make, count = n) =>
  ({ parallelFor }) => {
    const out = new Array(count).fill(null);
    parallelFor(count, (i) => {
      out[i] = make(i);
    });
    return out;
  };

test.each([
  ['nested objects', (i) => ({ id: i, at: new Vec3(i, 0.5, -0), tags: [i > 3, null, 'x'] })],
  ['objects of several shapes', (i) => (i % 2 ? { a: i, b: 1 } : i % 3 ? { b: 2, a: i } : new Vec3(1, 2, i))],
  ['strings', (i) => `item ${i}`],
  ['typed arrays', (i) => new Float32Array(i % 40).fill(i / 3)],
  ['BigInts', (i) => ({ big: BigInt(i) << 70n })],
  [
    'arrays of any length',
    (i) => {
      const list = [];
      for (let k = 0; k < i % 30; k++) list.push({ k });
      return list;
    },
  ],
])('%s are real afterwards', (_, make) => {
  const { result } = parallel(collecting(make));
  expect(JSON.stringify(Object.keys(result[n - 2]))).toBe(JSON.stringify(Object.keys(make(n - 2))));
});

test('identities are kept', () => {
  const outside = { name: 'outside' };
  const make = (i) => {
    const shared = new Vec3(i, 0, 0);
    return { first: shared, second: i % 2 ? shared : new Vec3(i, 0, 0), outside };
  };
  const { result } = parallel(collecting(make));
  expect(result.every((v, i) => (v.first === v.second) === (i % 2 === 1) && v.outside === outside)).toBe(true);
});

test('an arena grows as the items need', () => {
  const { plan } = compiled(collecting((i) => new Float64Array(3000).fill(i), 2000));
  expect(plan.bailed).toBe(0);
});

test('all five loops take and give objects', () => {
  compiled(({ parallelMap, parallelFilter, parallelReduce, parallelScan }) => {
    const points = Array.from({ length: n }, (_, k) => new Vec3(k, k % 7, 1));
    const add = (a, b) => new Vec3(a.x + b.x, a.y + b.y, a.z + b.z);
    return [
      parallelMap(points, (p) => new Vec3(p.y, p.x, p.z)),
      parallelFilter(points, (p) => p.y > 3),
      parallelReduce(n, (i) => points[i], add, new Vec3(0, 0, 0)),
      parallelScan(n, (i) => points[i], add, new Vec3(0, 0, 0), new Array(n)),
    ];
  });
});
