import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Layout } from '../dist/upc';
import { advance, deal } from './reference/pointers';
import { thrownBy } from './support/check';

const RUNS = { seed: 6, numRuns: 1000 };
const upTo = (bits) => fc.bigInt(0n, 2n ** BigInt(bits) - 1n).map(Number);
const anySize = fc.constantFrom(2, 5, 10, 31, 48, 49, 50, 53).chain(upTo);
const signed = fc.tuple(anySize, fc.boolean()).map(([size, isNegative]) => (isNegative ? 0 - size : size));

const dimensions = fc.record({
  threads: fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 2 ** 31 - 1 })),
  block: fc.oneof(fc.nat(9), anySize),
  elemSize: fc.oneof(fc.constant(1), fc.integer({ min: 1, max: 200 })),
});
const pointerIn = ({ threads, block }) =>
  fc.record({ thread: fc.nat(threads - 1), phase: anySize.map((n) => n % (block || 1)), offset: anySize });
const withPointer = dimensions.chain((each) => fc.tuple(fc.constant(each), pointerIn(each)));

const columnsOf = (pointers) => ({
  thread: Int32Array.from(pointers, (p) => p.thread),
  phase: Float64Array.from(pointers, (p) => p.phase),
  offset: Float64Array.from(pointers, (p) => p.offset),
});
const codeOf = (run) => thrownBy(run)?.code;

describe('against the reference', () => {
  test('advance is exact or overflows, and diff and compare undo it', () => {
    const property = fc.property(withPointer, signed, ([given, p], k) => {
      const [layout, expected] = [new Layout(given), advance(given, p, k)];
      if (!expected) return void expect(codeOf(() => layout.advance(p, k))).toBe('ERR_UPC_OVERFLOW');
      expect(layout.advance(p, k)).toEqual(expected);
      expect([layout.diff(expected, p), layout.compare(expected, p)]).toEqual([k, Math.sign(k)]);
    });
    fc.assert(property, RUNS);
  });

  test.each([
    ['small', fc.integer({ min: -5000, max: 5000 })],
    ['any', signed],
  ])('the array forms, with %s steps', (_, step) => {
    const property = fc.property(withPointer, fc.array(step, { maxLength: 19, size: 'max' }), ([given, p], all) => {
      const layout = new Layout(given);
      const steps = all.filter((k) => advance(given, p, k));
      const moved = layout.advanceAll(p, steps);
      expect(moved).toEqual(columnsOf(steps.map((k) => advance(given, p, k))));
      const starts = columnsOf(steps.map(() => p));
      expect([...layout.diffAll(moved, starts)]).toEqual(steps);
      const back = steps.map((k) => -k);
      expect(layout.advanceAll(moved, back, moved)).toEqual(starts);
    });
    fc.assert(property, RUNS);
  });

  test('owners, sizes and local positions are those of dealing the elements out', () => {
    const blocks = fc.oneof(fc.nat(7), fc.constant('*'));
    const property = fc.property(fc.integer({ min: 1, max: 7 }), blocks, fc.nat(60), (threads, block, length) => {
      const layout = new Layout({ threads, block, elemSize: 4, length });
      deal(threads, layout.block, length).forEach((hand, thread) => {
        const expected = hand.map((i, k) => ({ thread, phase: i % (layout.block || 1), offset: 4 * k }));
        expect(layout.locateAll(Int32Array.from(hand))).toEqual(columnsOf(expected));
        expect(expected.map((p) => layout.indexOf(p))).toEqual(hand);
        expect(layout.affinitySize(thread)).toBe(4 * hand.length);
        expect(layout.localSize()).toBeGreaterThanOrEqual(4 * hand.length);
        if (block === '*') expect(hand.length).toBeLessThanOrEqual(layout.block);
      });
    });
    fc.assert(property, { ...RUNS, numRuns: 200 });
  });
});

test('several dimensions are flattened before they are blocked', () => {
  const layout = new Layout({ threads: 3, block: '*', elemSize: 8, shape: [4, 5, 2] });
  expect([layout.length, layout.block]).toEqual([40, 14]);
  expect(layout.locate([2, 3, 1])).toEqual({ thread: 1, phase: 13, offset: 104 });
  expect(layout.advance(layout.locate([2, 3, 1]), -2, 0)).toEqual(layout.locate([0, 3, 1]));
  expect(codeOf(() => layout.locate([0, 5]))).toBe('ERR_UPC_OUT_OF_BOUNDS');
});

test('a cast keeps the phase only for the same sizes, or from a generic pointer', () => {
  const layout = new Layout({ threads: 4, block: 400, elemSize: 4 });
  const p = layout.locate(798);
  const casts = [{}, layout, { block: 402 }, { block: 0 }, { elemSize: 8 }];
  expect(casts.map((to) => layout.cast(p, to).phase)).toEqual([398, 398, 0, 0, 0]);
  const fromGeneric = (block) => new Layout({ threads: 4, block }).fromGeneric(p).phase;
  expect([0, 1, 399].map(fromGeneric)).toEqual([0, 0, 398]);
  expect(codeOf(() => fromGeneric(398))).toBe('ERR_UPC_INVALID_CAST');

  const reset = layout.resetPhase(p);
  expect([reset, layout.equals(reset, p)]).toEqual([{ ...p, phase: 0 }, true]);
  expect(codeOf(() => layout.diff(reset, p))).toBe('ERR_UPC_UNRELATED_POINTERS');
});

test('bad input has a code', () => {
  const layout = new Layout({ threads: 3, block: 2, elemSize: 8 });
  const p = layout.locate(0);
  const four = layout.locateAll([0, 1, 2, 3]);
  const calls = {
    ERR_INVALID_ARG_TYPE: [() => new Layout({}), () => layout.advance(null, 1), () => layout.locateAll('123')],
    ERR_INVALID_ARG_VALUE: [() => new Layout({ threads: 2, block: '*' }), () => layout.affinitySize(0)],
    ERR_OUT_OF_RANGE: [
      () => layout.advance({ ...p, phase: 2 }, 1),
      () => layout.advance({ ...p, thread: 3 }, 1),
      () => layout.advance(p, 2 ** 53),
      () => layout.locateAll([0, 1, 2.5, 3]),
      () => layout.locateAll([0, 1, NaN, 3]),
      () => layout.advanceAll({ ...four, thread: Int32Array.of(0, 0, -1, 0) }, [0, 0, 0, 0]),
      () => layout.locateAll([1], four),
    ],
    ERR_UPC_OVERFLOW: [() => layout.locateAll([0, 1, 2, 2 ** 53 - 1])],
    ERR_UPC_UNRELATED_POINTERS: [() => layout.diffAll(four, { ...four, offset: Float64Array.of(0, 8, 4, 8) })],
  };
  for (const [code, list] of Object.entries(calls)) expect(list.map(codeOf)).toEqual(list.map(() => code));
});
