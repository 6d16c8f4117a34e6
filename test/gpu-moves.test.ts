import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut, movesOf, rowOf, stagesOf, type Access, type Interval } from '../dist/dispatch/gpu/moves';

const small = (min: number, max: number) => fc.integer({ min, max });
const LENGTH = 200;

const spaces = fc.array(fc.record({ start: small(-2, 3), count: small(1, 6) }), { minLength: 1, maxLength: 2 });
const patterns = fc.record({
  slot: small(0, 2),
  constant: small(90, 94),
  coefficients: fc.tuple(small(-8, 8), small(-2, 2)),
  kind: fc.constantFrom('load', 'store', 'certain store', 'certain store'),
});
const calls = fc.record({
  space: spaces,
  patterns: fc.array(patterns, { maxLength: 5 }),
  cut: small(0, 7),
  stages: small(1, 5),
});

/** The second array overlaps the first, with elements of another size. */
const ARRAYS = [
  { address: 4096, bytes: 4 },
  { address: 4096 + 272, bytes: 1 },
  { address: 65536 + 8, bytes: 8 },
];

const bytesIn = (intervals: readonly Interval[]): number[] =>
  intervals.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, k) => start + k));

test('a pipeline, run on a model of the GPU, leaves the host as the loop would, and moves no byte twice', () => {
  const agrees = fc.property(calls, ({ space, patterns, cut, stages: count }) => {
    const accesses = patterns.map(({ slot, constant, coefficients, kind }): Access => ({
      ...{ ...ARRAYS[slot], slot, constant, lo: 0, hi: LENGTH - 1, others: [] },
      ...{ reads: kind === 'load', writes: kind !== 'load', isCertain: kind === 'certain store' },
      items: space.map(({ start, count }, k) => ({ coefficient: coefficients[k], lo: start, hi: start + count - 1 })),
    }));
    const row = rowOf(space);
    const total = row * space[0].count;
    const from = Math.min(cut, total - 1);
    const touched = ({ address, bytes, constant, items }: Access, position: number): number[] => {
      const indices = [Math.floor(position / row), position % row].slice(0, space.length);
      const start =
        address +
        bytes * indices.reduce((sum, index, k) => sum + items[k].coefficient * (space[k].start + index), constant);
      return bytesIn([{ start, end: start + bytes }]);
    };

    const whole = movesOf(accesses, space, from, total, true);
    const { regions, bytes } = layOut(
      [...whole.hulls.values()],
      ARRAYS.map(({ address }) => address),
    );
    const onGpu = (byte: number): number => byte + regions.find(({ start, end }) => start <= byte && byte < end)!.shift;
    const gpu = new Array<string>(bytes).fill('rubbish');
    const [host, expected] = [new Map<number, string>(), new Map<number, string>()];
    const stages = stagesOf((first, end) => movesOf(accesses, space, first, end, true), from, total, row, count);
    for (const stage of stages) {
      for (const byte of bytesIn(stage.uploads)) gpu[onGpu(byte)] = host.get(byte) ?? 'old';
      for (let position = stage.from; position < stage.to; position++) {
        for (const access of accesses.filter(({ reads, isCertain }) => reads || isCertain || position % 3 === 0)) {
          for (const byte of touched(access, position)) {
            if (access.reads) expect(gpu[onGpu(byte)]).toBe(expected.get(byte) ?? 'old');
            else expected.set(byte, (gpu[onGpu(byte)] = `item ${position}`));
          }
        }
      }
      for (const byte of bytesIn(stage.downloads)) host.set(byte, gpu[onGpu(byte)]);
    }
    expect(new Map([...host].filter(([, value]) => value !== 'old'))).toEqual(expected);
    for (const way of ['uploads', 'downloads'] as const) {
      const moved = stages.flatMap((stage) => bytesIn(stage[way]));
      expect(new Set(moved).size).toBe(moved.length);
    }
    expect(regions.every(({ shift }) => shift % 16 === 0)).toBe(true);
  });
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test('an output is not uploaded if its every element is sure to be written', () => {
  const channel = (constant: number): Access => ({
    ...{
      slot: 0,
      address: 0,
      bytes: 1,
      constant,
      lo: 0,
      hi: 399,
      others: [],
      reads: false,
      writes: true,
      isCertain: true,
    },
    items: [{ coefficient: 4, lo: 0, hi: 99 }],
  });
  const uploadsOf = (channels: number[], allFinish: boolean) =>
    movesOf(channels.map(channel), [{ start: 0, count: 100 }], 10, 20, allFinish).uploads;
  expect(uploadsOf([0, 1, 2, 3], true)).toEqual([]);
  expect(uploadsOf([0, 1, 2], true)).toEqual([{ start: 40, end: 79 }]);
  expect(uploadsOf([0, 1, 2, 3], false)).toEqual([{ start: 40, end: 80 }]);
});
