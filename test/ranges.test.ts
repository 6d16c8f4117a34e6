import { describe, expect, it } from 'vitest';
import { parallelFor, type Extent } from '../dist';
import type { Api } from '../dist/testing';
import { compiled } from './support/check';

const span = (start: number, end: number) => ({ start, end });
const spanOf = (extent: Extent) => (typeof extent === 'number' ? span(0, extent) : extent);
const indicesOf = ({ start, end }: ReturnType<typeof span>) => Array.from({ length: end - start }, (_, k) => start + k);

/** Every tuple of indices, in row-major order. */
function itemsOf(range: Extent[]): number[][] {
  const extend = (items: number[][], extent: Extent) =>
    items.flatMap((item) => indicesOf(spanOf(extent)).map((index) => [...item, index]));
  return range.reduce(extend, [[]]);
}

const RANGES: Extent[][] = [
  [0],
  [-5],
  [100],
  [span(7, 90)],
  [span(-50, 50)],
  [span(9, 3)],
  [span(2 ** 31 - 40, 2 ** 31 + 40)],
  [span(-(2 ** 31) - 40, 40 - 2 ** 31)],
  [span(2 ** 53 - 70, 2 ** 53 - 1)],
  [5, 37],
  [37, 1],
  [1, 70],
  [9, 3],
  [4, 0],
  [-2, -2],
  [span(-3, 4), span(10, 45)],
  [span(2 ** 40, 2 ** 40 + 3), 33],
  [3, 4, 35],
  [5, 1, 2],
  [2, 0, 9],
  [span(1, 4), span(-2, 2), span(-20, 1)],
];

describe.each(RANGES.map((range) => [JSON.stringify(range), range] as const))('the range %s', (_, range) => {
  const items = itemsOf(range);

  it('is visited in row-major order by V8, with the args after the indices', () => {
    const seen: unknown[] = [];
    parallelFor(range as [Extent], (...params) => seen.push(params), { args: ['more'] });
    expect(seen).toEqual(items.map((item) => [...item, 'more']));
  });

  it.each([1, 3])('gives each item its indices once, compiled for %i threads', (threads) => {
    const scenario = ({ parallelFor }: Api) => {
      const [zs, ys, xs] = [1, 1, ...range].slice(-3).map(spanOf);
      const [z0, y0, x0, h, w] = [zs.start, ys.start, xs.start, ys.end - ys.start, xs.end - xs.start];
      const out = new Float64Array(3 * items.length + 3);
      const visit = (z: number, y: number, x: number) => {
        const at = 3 * (((z - z0) * h + (y - y0)) * w + (x - x0));
        out[at] += z;
        out[at + 1] += y;
        out[at + 2] += x;
      };
      const bodies = [(x: number) => visit(0, 0, x), (y: number, x: number) => visit(0, y, x), visit];
      parallelFor(range as [Extent, Extent, Extent], bodies[range.length - 1]);
      return [...out];
    };
    const expected = items.flatMap((item) => [0, 0, ...item].slice(-3));
    expect(compiled(scenario, { threads }).result).toEqual([...expected, 0, 0, 0]);
  });
});

it('keeps row-major order in a compiled loop that depends on it', () => {
  const { plan } = compiled(({ parallelFor }) => {
    const hash = new Int32Array(1);
    parallelFor([3, span(2, 7), 19], (z, y, x) => (hash[0] = Math.imul(hash[0], 31) + z * 1000 + y * 50 + x));
    return hash;
  });
  expect(plan.parallel).toBe(false);
});
