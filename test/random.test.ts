// `random`, and `Math.random` in compiled code.
import { describe, expect, it } from 'vitest';
import * as abreast from '../dist';
import { threefry } from '../dist/maths/random';
import { compiled, errorOfLoop, parallel, thrownBy } from './support/check';
import { DOUBLES } from './support/data';
import { runScript } from './support/script';

// Vitest puts a CommonJS module behind a proxy, which a body could not read through.
const { explain, parallelFor, parallelReduce, random } = abreast;

const N = 1 << 16;
/** In standard deviations. The seeded tests never vary, and the others pass it once in 10^11 runs. */
const TOLERANCE = 7;

/** Pearson's coefficient for uniform values, in standard deviations. */
function correlation(x: Float64Array, y: Float64Array): number {
  return Math.abs(12 * x.reduce((sum, value, i) => sum + (value - 0.5) * (y[i] - 0.5), 0)) / Math.sqrt(x.length);
}

/** Chi-squared over 256 cells, in standard deviations. */
function unevenness(cells: Float64Array): number {
  const [counts, expected] = [new Float64Array(256), cells.length / 256];
  for (const cell of cells) counts[cell]++;
  return Math.abs(counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0) - 255) / Math.sqrt(510);
}

function expectIndependent(x: Float64Array, y: Float64Array): void {
  const cellsAt = (scale: number) =>
    x.map((value, i) => 16 * Math.floor((value * scale) % 16) + Math.floor((y[i] * scale) % 16));
  expect(correlation(x, y)).toBeLessThan(TOLERANCE);
  // The highest four bits, and the lowest.
  for (const scale of [16, 2 ** 53]) expect(unevenness(cellsAt(scale))).toBeLessThan(TOLERANCE);
}

describe('random', () => {
  // The known answers that D. E. Shaw Research publishes with Random123: key, counter, result.
  it.each([
    [0, 0, 0, 0, 0x6b200159, 0x99ba4efe],
    [0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0x1cb996fc, 0xbb002be7],
    [0x13198a2e, 0x03707344, 0x243f6a88, 0x85a308d3, 0xc4923a9c, 0x483df7a0],
  ])('is Threefry-2x32-20, under the key %i %i', (key0, key1, i, draw, first, second) => {
    expect(threefry(key0, key1, i, draw, (x, y) => [x >>> 0, y >>> 0])).toEqual([first, second]);
    const [seed] = new Float64Array(Uint32Array.of(key0, key1).buffer);
    if (Number.isNaN(seed)) return;
    const { result } = parallel((api) => api.parallelMap(Float64Array.of(i), (item) => random(seed, item, draw)));
    expect(result[0]).toBe(((first >>> 6) * 2 ** 27 + (second >>> 5)) / 2 ** 53);
  });

  it('is the same in V8 and on lanes, for any seed, item and draw', () => {
    const seeds = Float64Array.from(DOUBLES.filter((seed) => !Number.isNaN(seed)));
    const { result, plan } = parallel((api) =>
      api.parallelMap(seeds, (seed, i) => random(seed, (i - 20) * (2 ** 47 + 1), (9 - i) * (2 ** 33 + 1))),
    );
    expect(plan.lanes).toBeGreaterThan(1);
    expect(result.every((value) => value >= 0 && value < 1)).toBe(true);
  });

  it('takes -0 for 0, and starts at draw 0', () => {
    expect(random(-0, -0)).toBe(random(0, 0, 0));
  });

  const sample = (draw: (k: number) => number) => {
    const out = new Float64Array(N);
    parallelFor(N, (k) => (out[k] = draw(k)), { ensure: 'parallel' });
    return out;
  };

  it.each([
    ['seeds', 1, 0, 0],
    ['seeds that differ in the last bit', 2 ** -52, 0, 0],
    ['items', 0, 1, 0],
    ['items 2^32 apart', 0, 2 ** 32, 0],
    ['draws', 0, 0, 1],
    ['draws 2^32 apart', 0, 0, 2 ** 32],
    ['diagonals', 1, -1, 1],
  ])('has no correlation between neighbouring %s', (_, seedStep, itemStep, drawStep) => {
    const streamAt = (steps: number) =>
      sample((k) => random(1 + steps * seedStep, 2 * k + steps * itemStep, steps * drawStep));
    expectIndependent(streamAt(0), streamAt(1));
  });

  it('has none along the seeds, or along the draws', () => {
    const along = (first: number) => [
      sample((k) => random(2 * k + first, 0)),
      sample((k) => random(7, 0, 2 * k + first)),
    ];
    const [even, odd] = [along(0), along(1)];
    even.forEach((values, k) => expectIndependent(values, odd[k]));
  });

  it.each<[RegExp, ...unknown[]]>([
    [/^TypeError.*seed must be a number/, '1', 0],
    [/^RangeError.*seed must be a number other than NaN/, NaN, 0],
    [/^TypeError.*i must be an integer/, 1],
    [/^RangeError.*i must be an integer/, 1, 2 ** 53],
    [/^RangeError.*draw must be an integer/, 1, 0, 0.5],
  ])('refuses a bad argument with %s', (message, ...args) => {
    expect(String(thrownBy(() => Reflect.apply(random, undefined, args)))).toMatch(message);
  });

  it('throws the same error from compiled code', () => {
    const { result } = compiled((api) => errorOfLoop(() => api.parallelFor(99, (i) => random(1, i < 50 ? i : i / 2))));
    expect(String(result)).toMatch(/but is 25\.5$/);
  });
});

describe('Math.random', () => {
  function drawPairs() {
    const [x, y] = [new Float64Array(N), new Float64Array(N)];
    const draw = (i: number) => {
      x[i] = Math.random();
      y[i] = Math.random();
    };
    const [plan] = explain(() => parallelFor(N, draw, { ensure: 'parallel' }));
    expect(plan.lanes).toBeGreaterThan(1);
    return [x, y];
  }

  it('is independent between draws, items and calls', () => {
    const [[x, y], [later]] = [drawPairs(), drawPairs()];
    expectIndependent(x, y);
    expectIndependent(x.subarray(0, N - 1), x.subarray(1));
    expectIndependent(x, later);
  });

  it('does not repeat itself in the windows of a reduction', () => {
    const out = new Float64Array(3 * N);
    const add = (x: number, y: number) => x + y;
    parallelReduce(out.length, (i) => (out[i] = Math.random()), add, 0, { ensure: 'parallel', threads: 1 });
    expect(correlation(out.subarray(0, 2 * N), out.subarray(N))).toBeLessThan(TOLERANCE);
  });

  it('gives an item that bails out no second chance', () => {
    const [n, original] = [4096, Math.random];
    const [out, longs] = [new Float64Array(n), new BigInt64Array(n).fill(2n ** 62n)];
    const draw = (i: number) => {
      out[i] = Math.random();
      if (out[i] < 0.5) longs[i] = longs[i] ** BigInt(9 + (i & 1)) % 1000003n;
    };
    const [plan] = explain(() => parallelFor(n, draw, { ensure: 'parallel' }));
    expect(plan.bailed).toBeGreaterThan(0);
    expect(out.filter((value) => value < 0.5)).toHaveLength(plan.bailed);
    expect(Math.random).toBe(original);
  });

  it.each(['before', 'after'])("gives way to a program's own generator, set %s abreast loads", (when) => {
    const [load, replace] = ["const { explain, parallelFor } = require('abreast');", 'Math.random = () => ++draws;'];
    const { stdout } = runScript(`
      let draws = 0;
      ${when === 'before' ? replace + load : load + replace}
      const out = new Float64Array(100);
      explain(() => parallelFor(100, (i) => { out[i] = i; }));
      explain(() => parallelFor(100, (i) => { out[i] = Math.random(); }));
      console.log(draws, out.every((value, i) => value === i + 1));`);
    expect(stdout).toBe('100 true');
  });
});
