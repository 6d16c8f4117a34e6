// Long reductions and scans run a window at a time. What first turns up in a late window must still be right.
import { expect, test } from 'vitest';
import { agree, errorOfLoop } from './support/check';

const n = 700_001;
const x = Float64Array.from({ length: n }, (_, i) => Math.sin(i) * 1000);
const add = (a, b) => a + b;

test.each([
  ['a light scan', ({ parallelScan }) => parallelScan(n, (i) => x[i], add, 0.1, new Float64Array(n))],
  ['a scan in place', ({ parallelScan }, y = x.slice()) => parallelScan(n, (i) => y[i], add, 0, y)],
  [
    'a late read of an earlier prefix',
    ({ parallelScan }, y = x.slice()) => parallelScan(n, (i) => (i > 400_000 ? y[i - 1] * 1e-9 : x[i]), add, 0, y),
  ],
  [
    'a late string in a scan',
    ({ parallelScan }) => parallelScan(n, (i) => (i === n - 5 ? '1' : x[i]), add, 0, new Float64Array(n)),
  ],
  ['a late string in a sum', ({ parallelReduce }) => parallelReduce(n, (i) => (i === n - 5 ? '1' : x[i]), add, 0)],
  [
    'a late throw',
    ({ parallelScan }) => {
      const out = new Float64Array(n);
      const value = (i) => {
        if (i > 500_003) throw new Error(`item ${i}`);
        return x[i];
      };
      return [String(errorOfLoop(() => parallelScan(n, value, add, 0, out))), out.slice(0, 500_004)];
    },
  ],
])('%s gives what V8 gives', (_, scenario) => {
  expect(agree(scenario, { threads: 3 }).plan.engine).toBe('cpu');
});

test.each([[n], [[701, { start: 3, end: 999 }]], [0]])(
  '`associative` regroups objects and BigInts over %j',
  (range) => {
    const { plans } = agree(({ parallelReduce }) => {
      const higher = (p, q) => (q.value > p.value ? q : p);
      const options = { associative: true };
      return [
        parallelReduce(range, (i, j = 0) => ({ value: x[i + j], i, j }), higher, { value: -Infinity }, options),
        parallelReduce(
          range,
          (i, j = 0) => BigInt(i - j) ** 2n,
          (p, q) => (p > q ? p : q),
          0n,
          options,
        ),
      ];
    });
    expect(plans.map(({ parallel }) => parallel)).toEqual([true, true]);
  },
);
