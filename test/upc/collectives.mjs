import * as upc from '../../dist/upc.js';
import { assert, fails, filled, LAST, range, TYPES, valueFor } from './support.mjs';

export const cases = {};

const { allReduce, barrier, MYTHREAD, prefixReduce, reduce, sharedArray, THREADS } = upc;

cases['the collectives that move bytes'] = () => {
  // A piece is two elements. Piece j of thread t holds 100 t + j, and its negation.
  const WIDE = 2 * THREADS;
  const piece = (t, j) => [100 * t + j + 1, -(100 * t + j + 1)];
  const src = filled(Int32Array, WIDE * THREADS, WIDE, (i) => piece(Math.floor(i / WIDE), (i % WIDE) >> 1)[i & 1]);
  const check = (call, pieces) => {
    const dst = sharedArray(Int32Array, WIDE * THREADS, { block: WIDE });
    call(dst);
    assert.deepEqual(
      [...dst.local],
      range(WIDE).map((k) => pieces.flat()[k] ?? 0),
    );
  };
  const fromEach = (j) => range(THREADS).map((t) => piece(t, j));
  const last = src.pointer(WIDE * LAST);
  check((dst) => upc.broadcast(dst, last, 8, upc.IN_NOSYNC | upc.OUT_MYSYNC), [piece(LAST, 0)]);
  check((dst) => upc.scatter(dst, last, 8), [piece(LAST, MYTHREAD)]);
  check((dst) => upc.gather(dst.pointer(WIDE * LAST), src, 8), MYTHREAD === LAST ? fromEach(0) : []);
  check((dst) => upc.gatherAll(dst, src, 8), fromEach(0));
  check((dst) => upc.exchange(dst, src, 8), fromEach(MYTHREAD));
  const perm = filled(Int32Array, THREADS, 1, (t) => (t + 1) % THREADS);
  for (const each of [perm, perm.read()])
    check((dst) => upc.permute(dst, src, each, 8), [piece((MYTHREAD + LAST) % THREADS, 0)]);
};

cases['bad arguments throw on every thread'] = () => {
  const [a, b] = [0, 1].map(() => sharedArray(Float32Array, 2 * THREADS, { block: 2 }));
  fails('ERR_UPC_OUT_OF_BOUNDS', () => upc.broadcast(a, b, 12));
  fails('ERR_UPC_OUT_OF_BOUNDS', () => reduce(a, b.pointer(1), 'add', 2 * THREADS));
  fails('ERR_UPC_OVERLAP', () => upc.broadcast(a, a, 4));
  fails('ERR_UPC_INVALID_PERMUTATION', () => upc.permute(a, b, Array(THREADS).fill(1), 4));
  fails('ERR_UPC_AFFINITY', () => prefixReduce(a.pointer(1), b, 'add', 1));
  fails('ERR_OUT_OF_RANGE', () => upc.broadcast(a, b, 0));
  fails('ERR_INVALID_ARG_VALUE', () => upc.broadcast(a, b, 4, upc.IN_NOSYNC | upc.IN_ALLSYNC));
  fails('ERR_INVALID_ARG_VALUE', () => reduce(a, b, 'xor'));
  if (THREADS === 1) return;
  const isLast = MYTHREAD === LAST;
  fails('ERR_UPC_AFFINITY', () => upc.broadcast(a.pointer(2), b, 4));
  fails('ERR_UPC_COLLECTIVE_MISMATCH', () => upc.broadcast(a, b, isLast ? 4 : 8));
  fails('ERR_UPC_COLLECTIVE_MISMATCH', () => (isLast ? upc.scatter : upc.broadcast)(a, b, 4));
  fails('ERR_UPC_COLLECTIVE_MISMATCH', () => reduce(a, b, isLast ? 'min' : 'max'));
  fails('ERR_UPC_COLLECTIVE_MISMATCH', () => allReduce(new Int8Array(isLast ? 0 : 1)));
  fails('ERR_UPC_COLLECTIVE_MISMATCH', () => upc.allFree(isLast ? a : b));
};

const OPERATORS = {
  add: (a, b) => a + b,
  mult: (a, b) => a * b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  logAnd: (a, b) => a && b,
  logOr: (a, b) => a || b,
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
};

function prefixesOf(values, combine) {
  for (let k = 1; k < values.length; k++) values[k] = combine(values[k - 1], values[k]);
  return values;
}

cases['each operator on each type'] = () => {
  for (const Type of TYPES) {
    const src = filled(Type, 14, 3, (i) => [3, 1, 7, 1, 5, 1, 1, 3, 1, 3, 1, 2, 0, 1][i]);
    const dst = sharedArray(Type, 14, { block: 3 });
    for (const [op, combine] of Object.entries(OPERATORS)) {
      if (Type.name.startsWith('Float') && /^(and|x?or)$/.test(op)) continue;
      const values = op.startsWith('log') ? src.read().map((x) => valueFor(Type, x ? 1 : 0)) : src.read();
      const expected = prefixesOf(values, combine);
      prefixReduce(dst, src, op);
      assert.deepEqual(dst.read(), expected, `${op} of ${Type.name}`);
      reduce(dst.pointer(4), src, op, 12);
      assert.equal(dst.get(4), expected[11], `${op} of ${Type.name}`);
    }
  }
};

cases['a function keeps index order, from any thread and phase'] = () => {
  // Composes the maps x => m x + c modulo 251, each held as 256 m + c.
  const compose = (f, g) => (((f >> 8) * (g >> 8)) % 251) * 256 + (((f & 255) * (g >> 8) + (g & 255)) % 251);
  for (const block of [0, 1, 4, '*']) {
    const src = filled(Int32Array, 50, block, (i) => 256 * (i + 2) + 3 * i);
    for (const [start, count] of [
      [0, 50],
      [7, 40],
      [5, 2],
      [49, 1],
    ]) {
      const dst = sharedArray(Int32Array, 50, { block });
      const expected = prefixesOf(src.read(start, start + count), compose);
      prefixReduce(dst.pointer(start), src.pointer(start), compose, count);
      assert.deepEqual(
        [...dst.read()],
        range(50).map((i) => expected[i - start] ?? 0),
      );
      allReduce(dst, src.pointer(start), 'NONCOMM_FUNC', count, src.block, compose, 0);
      reduce(dst.pointer(1), src.pointer(start), 'func', count, undefined, OPERATORS.add);
      assert.deepEqual([...dst.read(0, 2)], [expected.at(-1), src.read(start, start + count).reduce(OPERATORS.add)]);
      barrier();
    }
  }
};

cases['allReduce gives every thread the result'] = () => {
  const sum = (THREADS * (THREADS + 1)) / 2;
  assert.deepEqual([allReduce(MYTHREAD + 1), allReduce(BigInt(MYTHREAD + 1), 'add')], [sum, BigInt(sum)]);
  assert.deepEqual([allReduce(1 << MYTHREAD, 'or'), allReduce(MYTHREAD, (_, b) => b)], [2 ** THREADS - 1, LAST]);
  assert.equal(allReduce(MYTHREAD === 0 ? NaN : 1, 'min'), NaN);
  // Longer than one message.
  const long = (scale) => Float64Array.from(range(10_000), (i) => i * scale);
  assert.deepEqual(allReduce(long(MYTHREAD + 1)), long(sum));
};
