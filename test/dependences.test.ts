// Which loops may run side by side. Either way, the result is the plain loop's.
import { describe, expect, it } from 'vitest';
import { parallelFor } from '../dist';
import type { Api } from '../dist/testing';
import { compiled, over, parallel, thrownBy, type Kernel } from './support/check';
import { makeData, noise } from './support/data';

const [H, W] = [24, 40];

/** A scenario over two grids, with room to spare. */
const grid = (run: (api: Api, a: Float64Array, b: Float64Array) => void) => (api: Api) => {
  const { a, b } = makeData(4 * H * W);
  run(api, a, b);
  return { a, b };
};
const loop = (kernel: Kernel) => over(kernel, 500);

const INDEPENDENT: Record<string, (api: Api) => unknown> = {
  'an update in place': loop(
    ({ a }) =>
      (i) =>
        (a[i] *= a[i]),
  ),
  'a shifted update': loop(
    ({ a }) =>
      (i) =>
        a[i + 3]++,
  ),
  'even from odd': loop(
    ({ a }) =>
      (i) =>
        (a[2 * i] = a[2 * i + 1] + a[2 * i - 1]),
  ),
  'a gather from another array': loop(
    ({ a, picks, out }) =>
      (i) =>
        (out[i] = a[picks[i]]),
  ),
  'a loop over channels': loop(({ pixels }) => (i) => {
    for (let c = 0; c < 3; c++) pixels[i * 4 + c] = 255 - pixels[i * 4 + c];
  }),
  'an index made by shifting': loop(
    ({ pixels }) =>
      (i) =>
        (pixels[(i << 2) + 3] = pixels[i << 2]),
  ),
  'an index made with or': loop(
    ({ pixels }) =>
      (i) =>
        (pixels[(i << 2) | 1] = pixels[i << 2]),
  ),
  'a cursor that steps through the item': loop(({ pixels, bytes }) => (i) => {
    let at = 4 * i;
    pixels[at++] = bytes[i];
    pixels[at++] = 0;
    pixels[at] = 255;
  }),
  'one half from the other': grid((api, a) => api.parallelFor(H * W, (i) => (a[i] = a[i + H * W]))),
  'a reversal by swaps': grid((api, a) =>
    api.parallelFor(a.length / 2, (i) => {
      const held = a[i];
      a[i] = a[a.length - 1 - i];
      a[a.length - 1 - i] = held;
    }),
  ),
  'a read of an element below the range': grid((api, a) =>
    api.parallelFor({ start: 1, end: 500 }, (i) => (a[i] /= a[0])),
  ),
  'a prefix sum along each row': grid((api, a) =>
    api.parallelFor(H, (y) => {
      for (let x = 1; x < W; x++) a[y * W + x] += a[y * W + x - 1];
    }),
  ),
  'a prefix sum down each column': grid((api, a) =>
    api.parallelFor(W, (x) => {
      for (let y = 1; y < H; y++) a[y * W + x] += a[(y - 1) * W + x];
    }),
  ),
  'blocks, the last of them short': grid((api, a) =>
    api.parallelFor(Math.ceil(a.length / 50), (block) => {
      const end = Math.min(a.length, (block + 1) * 50);
      for (let k = block * 50; k < end; k++) a[k] += block;
    }),
  ),
  'a triangle': grid((api, a, b) =>
    api.parallelFor(W, (y) => {
      for (let x = 0; x <= y; x++) a[y * W + x] = b[x] * b[y];
    }),
  ),
  'a transposition': grid((api, a, b) => api.parallelFor([H, W], (y, x) => (a[x * H + y] = b[y * W + x]))),
  'a flip through a flat index': grid((api, a, b) =>
    api.parallelFor(H * W, (i) => (a[Math.floor(i / W) * W + (W - 1 - (i % W))] = b[i])),
  ),
  'a matrix product that adds in place': grid((api, a, b) =>
    api.parallelFor([H, H], (y, x) => {
      for (let k = 0; k < W; k++) a[y * H + x] += b[y * W + k] * b[k * H + x];
    }),
  ),
  'doubling an image': grid((api, a, b) =>
    api.parallelFor([H, W], (y, x) => {
      const at = 2 * y * 2 * W + 2 * x;
      a[at] = a[at + 1] = a[at + 2 * W] = a[at + 2 * W + 1] = b[y * W + x];
    }),
  ),
  'a step of elimination': grid((api, a) =>
    api.parallelFor({ start: 4, end: H }, (y) => {
      const ratio = a[y * W + 3] / a[3 * W + 3];
      for (let x = 3; x < W; x++) a[y * W + x] -= ratio * a[3 * W + x];
    }),
  ),
  'a volume': grid((api, a) => api.parallelFor([4, H, W], (z, y, x) => (a[(z * H + y) * W + x] += z))),
};

const DEPENDENT: Record<string, (api: Api) => unknown> = {
  'a recurrence': loop(
    ({ a }) =>
      (i) =>
        (a[i + 1] += a[i]),
  ),
  'a read ahead': loop(
    ({ a }) =>
      (i) =>
        (a[i] = a[i + 1]),
  ),
  'a distance longer than any gang': loop(
    ({ a }) =>
      (i) =>
        (a[i + 499] = a[i] + 1),
  ),
  'stores that overlap': loop(
    ({ a }) =>
      (i) =>
        (a[i] = a[i + 1] = i),
  ),
  'strides that meet': loop(
    ({ a }) =>
      (i) =>
        (a[2 * i] = a[3 * i + 1] + 1),
  ),
  'a read of an element in the range': loop(
    ({ a }) =>
      (i) =>
        (a[i] /= a[250]),
  ),
  'a mirror': loop(
    ({ n, a }) =>
      (i) =>
        (a[i] = a[n - 1 - i] + 1),
  ),
  'a sum of doubles': loop(
    ({ a, out }) =>
      (i) =>
        (out[0] += a[i]),
  ),
  'a gather from the array that is written': loop(
    ({ a, picks }) =>
      (i) =>
        (a[i] = a[picks[i]] + 1),
  ),
  'a halved index': loop(
    ({ a }) =>
      (i) =>
        (a[i >> 1] = a[i >> 1] * 0.5 + i),
  ),
  'an index that wraps round': loop(
    ({ a }) =>
      (i) =>
        (a[i % 499] = a[i % 499] * 0.5 + i),
  ),
  'an index that wraps in int32': loop(
    ({ a }) =>
      (i) =>
        (a[(i * 2 ** 24) | 0] = a[(i * 2 ** 24) | 0] * 0.5 + i),
  ),
  'a rare branch': loop(
    ({ a, bytes }) =>
      (i) =>
        (a[i] += bytes[i] > 250 ? a[i - 1] : 1),
  ),
  'a store in a helper': loop(({ a }) => {
    const put = (array: Float64Array, at: number, value: number) => (array[at] = value);
    return (i) => put(a, i + 1, a[i] / 2);
  }),
  'an array chosen by the item': loop(
    ({ a, b }) =>
      (i) =>
        ((i & 1 ? a : b)[i] = a[i - 1] + b[i - 1]),
  ),
  'rows that are one too long': grid((api, a) =>
    api.parallelFor(H, (y) => {
      for (let x = 0; x <= W; x++) a[y * W + x] = a[y * W + x] / 2 + y;
    }),
  ),
  'the row above': grid((api, a) => api.parallelFor([H, W], (y, x) => (a[(y + 1) * W + x] += a[y * W + x]))),
  'a transposition in place': grid((api, a) => api.parallelFor([W, W], (y, x) => (a[x * W + y] = a[y * W + x] + 1))),
  'a dimension that the index leaves out': grid((api, a, b) => api.parallelFor([H, W], (y, x) => (a[y] += b[x]))),
};

describe('runs in parallel', () => {
  it.each(Object.entries(INDEPENDENT))('%s', (_, scenario) => {
    expect(parallel(scenario, { threads: 4 }).plan.parallel).toBe(true);
  });
});

describe('runs in order, compiled', () => {
  it.each(Object.entries(DEPENDENT))('%s', (_, scenario) => {
    expect(compiled(scenario, { threads: 4 }).plan).toMatchObject({ parallel: false, lanes: 1, threads: 1 });
    expect(thrownBy(() => parallel(scenario))).toMatchObject({ code: 'ERR_KERNEL_NOT_PARALLEL' });
  });
});

describe('one body, as its arrays change', () => {
  const N = 256;
  const ints = (buffer: ArrayBufferLike, from: number) => new Int32Array(buffer, 4 * from, N);
  type Views = (buffer: ArrayBufferLike) => [to: Int32Array | Uint8Array, from: Int32Array | Uint8Array];
  const VIEWS: [string, Views, boolean][] = [
    ['separate buffers', (buffer) => [ints(buffer, 0), noise(N)], true],
    ['one ahead', (buffer) => [ints(buffer, 1), ints(buffer, 0)], false],
    ['side by side', (buffer) => [ints(buffer, N), ints(buffer, 0)], true],
    ['one element in common', (buffer) => [ints(buffer, N - 1), ints(buffer, 0)], false],
    ['equal views', (buffer) => [ints(buffer, 0), ints(buffer, 0)], true],
    ['one behind', (buffer) => [ints(buffer, 0), ints(buffer, 1)], false],
    ['one array', (buffer) => Array(2).fill(ints(buffer, 0)) as never, true],
    ['bytes under words', (buffer) => [ints(buffer, 0), new Uint8Array(buffer)], false],
    ['bytes after words', (buffer) => [ints(buffer, 0), new Uint8Array(buffer, 4 * N)], true],
    ['one byte in common', (buffer) => [ints(buffer, 0), new Uint8Array(buffer, 4 * N - 1)], false],
    [
      'a clone of shared memory',
      () => {
        const shared = new SharedArrayBuffer(8 * N);
        return [ints(shared, 1), ints(structuredClone(shared), 0)];
      },
      false,
    ],
  ];

  it.each([...VIEWS, ...VIEWS.toReversed()])('%s', (_, views, isParallel) => {
    const { plan } = compiled(({ parallelFor }) => {
      const [to, from] = views(noise(2 * N).buffer);
      parallelFor(N, (i) => {
        to[i] = from[i] + 1;
        to[i] += from[i];
      });
      return [to, from];
    });
    expect(plan.parallel).toBe(isParallel);
  });

  it('or as a distance changes', () => {
    const distances = [N, 1, 0, N - 1, 2 * N, 17];
    const { plans } = compiled(({ parallelFor }) => {
      const a = noise(3 * N);
      for (const distance of distances) parallelFor(N, (i) => (a[i + distance] = a[i] * 3));
      return a;
    });
    expect(plans.map((plan) => plan.parallel)).toEqual([true, false, true, false, true, false]);
  });
});

describe('independent: true', () => {
  it('runs in parallel what cannot be proved', () => {
    const kernel: Kernel = ({ n, a, picks }) => {
      const order = picks.map((_, i) => (i * 7) % n);
      return (i) => (a[order[i]] *= i);
    };
    expect(parallel(over(kernel), { independent: true }).plan.parallel).toBe(true);
  });

  it('keeps stores inside their array, even if it is untrue', () => {
    const [all, at] = [new Uint8Array(300), noise(5000).map((x) => x % 200)];
    const middle = all.subarray(100, 200);
    parallelFor(at.length, (i) => (middle[at[i]] = 1), { independent: true, ensure: 'parallel' });
    expect(all).toEqual(new Uint8Array(300).fill(1, 100, 200));
  });
});
