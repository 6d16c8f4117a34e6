// Reads of captured Maps and Sets.
import { describe, expect, it } from 'vitest';
import { agree, parallel } from './support/check';

const PROBES = [0, -0, 3, 6, 7, -3, 1.5, 297, NaN, Infinity, '3', 'k3', 'k', 'k99', '', 3n, 4n, true, null, undefined];
const KEYS: Record<string, (k: number) => unknown> = {
  numbers: (k) => 3 * k,
  strings: (k) => `k${k}`,
  BigInts: BigInt,
};

describe.each(Object.entries(KEYS))('keys that are %s', (_, keyOf) => {
  it.each([0, 3, 100])('finds them among %d entries', (size) => {
    parallel(({ parallelFor }) => {
      const map = new Map(Array.from({ length: size }, (_, k) => [keyOf(size - k), k % 5 ? k / 2 : undefined]));
      const set = new Set(map.keys());
      const [values, found] = [new Float64Array(PROBES.length), new Float64Array(PROBES.length)];
      parallelFor(PROBES.length, (i) => {
        values[i] = map.get(PROBES[i]) ?? -map.size;
        found[i] = set.has(PROBES[i]) ? set.size : -1;
      });
      return { values, found };
    });
  });
});

describe('a Map', () => {
  it('gives objects, and looks up text that the item makes', () => {
    parallel(({ parallelFor }) => {
      const map = new Map(Array.from({ length: 40 }, (_, k) => [`id${k * 2}`, { weight: k + 0.5 }]));
      const out = new Float64Array(99);
      parallelFor(99, (i) => (out[i] = map.has(`id${i}`) ? map.get(`id${i}`)!.weight : -1));
      return out;
    });
  });

  it.each([4, 50])('is read afresh on each call, from %d entries', (size) => {
    parallel(({ parallelFor }) => {
      const map = new Map(Array.from({ length: size }, (_, k) => [k, k * k]));
      return [0, 1, 2].map((round) => {
        const out = new Float64Array(99);
        map
          .set(round, -round)
          .set(60 + round, 1)
          .delete(3 - round);
        parallelFor(99, (i) => (out[i] = map.get(i) ?? map.size));
        return out;
      });
    });
  });

  it('stays in V8 if its keys are of several types', () => {
    const { plan } = agree(({ parallelFor }) => {
      const [map, out] = [new Map<unknown, number>().set(1, 2).set('1', 3), new Float64Array(99)];
      parallelFor(99, (i) => (out[i] = map.get(i) ?? 0));
      return out;
    });
    expect(plan.engine).toBe('js');
  });

  it('sees what earlier items have set', () => {
    const { result } = agree(({ parallelFor }) => {
      const counts = new Map<number, number>();
      parallelFor(99, (i) => counts.set(i % 3, (counts.get(i % 3) ?? 0) + 1));
      return [...counts.values()];
    });
    expect(result).toEqual([33, 33, 33]);
  });
});
