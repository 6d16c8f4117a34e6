import { beforeAll, expect, test } from 'vitest';
import * as blocking from '../dist';
import { parallelFor, parallelReduce, parallelScan } from '../dist/promises';
import { compiledLater } from './support/promised';

beforeAll(() => blocking.configure({ warnings: false }));

/** Leaves nothing of this turn's slice. */
function useUpSlice(): void {
  void parallelFor(1, () => {});
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
}

test('a short call that has to take a break reads its captures first', async () => {
  const out = new Int32Array(1000);
  let value = 1;
  useUpSlice();
  const promise = parallelFor(out.length, (i) => (out[i] = value));
  value = 2;
  await promise;
  expect(new Set(out)).toEqual(new Set([1]));
});

test('the item that gives access to a counter sees the captures of its call', async () => {
  let [total, step] = [0, 0];
  await compiledLater(() => {
    const promises = [];
    for (step = 1; step <= 3; step++) promises.push(parallelFor(1000, () => (total += step)));
    return Promise.all(promises);
  });
  expect([total, step]).toEqual([6000, 4]);
});

test('`combine` sees the captures of the call, wherever it runs', async () => {
  const [n, options] = [100_003, { associative: true }];
  let modulus = 1009;
  const value = (i: number): number => i % 1000;
  const add = (a: number, b: number): number => (a + b) % modulus;
  const wide = (i: number): bigint => BigInt(i);
  const addWide = (a: bigint, b: bigint): bigint => (a + b) % BigInt(modulus);
  const expected = [
    blocking.parallelReduce(n, value, add, 0, options),
    blocking.parallelReduce(n, wide, addWide, 0n, options),
    blocking.parallelScan(n, value, add, 0, new Int32Array(n), options).join(),
  ];
  const { result } = await compiledLater(() => {
    const all = Promise.all([
      parallelReduce(n, value, add, 0, options),
      parallelReduce(n, wide, addWide, 0n, options),
      parallelScan(n, value, add, 0, new Int32Array(n), options).then((out) => out.join()),
    ]);
    modulus = 7;
    return all;
  });
  expect(result.map((each, k) => each === expected[k])).toEqual([true, true, true]);
  expect(modulus).toBe(7);
});

test('calls that fail one after another let the event loop turn', async () => {
  let isTurned = false;
  setImmediate(() => (isTurned = true));
  const fail = (): never => {
    throw new Error('no');
  };
  for (let calls = 0; !isTurned && calls < 20_000; calls++) await parallelFor(1, fail).catch(() => {});
  expect(isTurned).toBe(true);
});

test('a call that waits for one that may write anything keeps what only its caller assigns', async () => {
  const outs = [0, 1, 2].map(() => new Array<number>(5000).fill(0));
  const promises = [];
  let [round, visits] = [0, 0];
  const visit = (): number => ++visits;
  for (round = 0; round < 3; round++) {
    const out = outs[round];
    promises.push(parallelFor(out.length, (i) => (out[i] = Number(JSON.parse(`${visit() && round}`)))));
  }
  let seen = 0;
  await Promise.all([...promises, parallelFor(1, () => (seen = visits))]);
  expect(outs.map((out) => [...new Set(out)])).toEqual([[0], [1], [2]]);
  expect([round, visits, seen]).toEqual([3, 15_000, 15_000]);
});

test('a short string that the loop carries does not cost a compilation for each launch', async () => {
  const scenario = (state: { text: string }) => (i: number) =>
    (state.text = i % 2 ? state.text.slice(0, 5) + i : `y${i}`);
  const state = { text: '' };
  await compiledLater(() => parallelFor(200_000, scenario(state)));
  expect(state.text).toBe('y1999199999');
});

test('a call waits for an earlier one that writes its bytes through a DataView', async () => {
  const n = 200_000;
  const [words, copy] = [new Int32Array(n), new Int32Array(n)];
  const view = new DataView(words.buffer);
  const write = (i: number) => {
    let x = i;
    for (let k = 0; k < 200; k++) x = Math.imul(x, 31) + k;
    view.setInt32(4 * i, x | 1, true);
  };
  const options = { ensure: 'native' } as const;
  await Promise.all([parallelFor(n, write, options), parallelFor(n, (i) => (copy[i] = words[i]), options)]);
  expect(copy.includes(0)).toBe(false);
});
