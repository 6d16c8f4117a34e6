// Repeatable inputs. A scenario runs twice, so it makes its arrays afresh from these.

// prettier-ignore
export const INTEGERS = [
  0, 1, -1, 2, -2, 3, 7, -7, 31, 32, 33, 255, 256, -128, 46341, 65535, 65536, 2 ** 24 + 1, 2 ** 30, 2 ** 31 - 1,
  -(2 ** 31), 1 - 2 ** 31,
];

// prettier-ignore
export const DOUBLES = [
  ...INTEGERS, -0, NaN, Infinity, -Infinity, 0.1, 0.5, -0.5, 0.49999999999999994, 1.5, 2.5, -2.5, 254.5, 255.5,
  2 ** 31, -(2 ** 31) - 1, 2 ** 32 - 1, 2 ** 32, 2 ** 32 + 0.5, 2 ** 51 + 0.5, 2 ** 52 + 1, 2 ** 53, 1 - 2 ** 53,
  2 ** 63, -(2 ** 63), 2 ** 64 + 2 ** 12, 2 ** 83 + 2 ** 31, 1e-40, 3.5e38, Number.MAX_VALUE, Number.MIN_VALUE,
];

// prettier-ignore
export const BIGINTS = [
  0n, 1n, -1n, 2n, 3n, -7n, 63n, 64n, 2n ** 31n, 2n ** 32n - 1n, -(2n ** 32n), 2n ** 53n - 1n, 2n ** 53n + 1n,
  -(2n ** 53n) - 3n, 2n ** 62n + 513n, 0x1234_5678_9abc_def1n, 2n ** 63n - 1n, -(2n ** 63n),
];

/** Two columns that hold every pair of values. */
export function pairs<T>(left: readonly T[], right = left): [T[], T[]] {
  return [left.flatMap((x) => right.map(() => x)), left.flatMap(() => right)];
}

/** Evenly spread over all of int32. */
export function noise(length: number, seed = 1): Int32Array {
  let state = Math.imul(seed, 0x9e3779b1);
  return Int32Array.from({ length }, () => {
    state ^= state << 13;
    state ^= state >>> 17;
    return (state ^= state << 5);
  });
}

/** The arrays that the tables of kernels choose from, for a loop of `n` items. */
export function makeData(n: number) {
  const doubles = (seed: number) => Float64Array.from(noise(n, seed), (x) => x / 2 ** 29);
  return {
    n,
    /** Between -4 and 4. */
    a: doubles(1),
    b: doubles(2),
    floats: Float32Array.from(doubles(3)),
    ints: noise(n, 4),
    bytes: Uint8Array.from(noise(n, 5)),
    /** Four bytes for each item. */
    pixels: new Uint8ClampedArray(noise(n, 6).buffer),
    longs: new BigInt64Array(noise(2 * n, 7).buffer),
    /** Valid indices, with repeats. */
    picks: noise(n, 8).map((x) => (x >>> 0) % n),
    /** Not zero, so that a stray store shows. */
    out: new Float64Array(n).fill(-99),
  };
}

export type Data = ReturnType<typeof makeData>;
