// Each optimisation fires. Most assertions are on abreast's own IR, before LLVM has worked on it.
import { describe, expect, it } from 'vitest';
import { info, type Plan } from '../dist';
import { targetOf } from '../dist/dispatch/machine';
import type { Api } from '../dist/testing';
import { compiled, over, parallel, type Kernel } from './support/check';
import { makeData, type Data } from './support/data';
import { ACCESSES, STATEMENTS } from './support/programs';

const [H, W] = [48, 100];

/** The loop over whole gangs, as written for AVX-512, so that it is the same on every machine. */
function gangLoop(plan: Plan): string {
  const found = /^(gangs\d+):\n[^]*?br i1 .*\n([^]*)br label %\1\b/m.exec(plan.ir('avx512'));
  expect(found?.[2], 'a loop over gangs').toMatch(/<(16|32|64) x /);
  return found![2];
}

const MASKS = /llvm\.masked/;
const GATHERS = /llvm\.masked\.(gather|scatter)/;
/** Tests of an outer index are the same for a whole row, and LLVM lifts them out. */
const CHECKS = /[if]cmp \w+ </;
const DOUBLES = /x double>/;
const count = (text: string, pattern: RegExp) => text.split('\n').filter((line) => pattern.test(line)).length;

const image = (run: (api: Api, data: Data) => void) => (api: Api) => {
  const data = makeData(H * W);
  run(api, data);
  return data;
};

describe('whole gangs', () => {
  it('work on two long chains at once', () => {
    const mix = (h: number) => {
      for (const bits of [3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25]) h = Math.imul(h ^ (h >> bits), 0x2545f491);
      return h;
    };
    const { plan } = parallel((api) => api.parallelMap(new Int32Array(1000), (_, i) => mix(i) ^ mix(~i)));
    const steps = gangLoop(plan).match(/= (ashr|mul) </g)!;
    expect(steps.slice(0, 8).join('')).toMatch(/ashr <= ashr <= mul <= mul </);
  });

  it('of byte arithmetic have 16-bit lanes, unless a value may outgrow them', () => {
    const planOf = (gain: 3 | 300) =>
      parallel((api) => {
        const [bytes, out] = [Uint8Array.from({ length: 1001 }, (_, k) => k * 7), new Uint8ClampedArray(1000)];
        const sharpen = (i: number) => (out[i] = 3 * bytes[i] - 2 * bytes[i + 1]);
        api.parallelFor(1000, gain === 3 ? sharpen : (i) => (out[i] = 300 * bytes[i] - 299 * bytes[i + 1]));
        return out;
      }).plan;
    expect(gangLoop(planOf(3))).toMatch(/sub <64 x i16>/);
    expect(gangLoop(planOf(300))).not.toMatch(/x i16>/);
  });

  it.skipIf(!targetOf(info().simd!).permutedBytes)('look small tables up in registers', () => {
    const listingOf = (Type: typeof Int16Array | typeof Float32Array | typeof Float64Array, bytes: number) =>
      parallel((api) => {
        const table = new Type(bytes / Type.BYTES_PER_ELEMENT).map((_, k) => k * 7);
        const [picks, out] = [Int32Array.from({ length: 1000 }, (_, k) => (k % 140) - 2), new Float64Array(1000)];
        api.parallelFor(1000, (i) => (out[i] = table[picks[i]]));
        return out;
      }).plan.ir();
    for (const Type of [Int16Array, Float32Array, Float64Array]) {
      for (const bytes of [24, 256]) expect(listingOf(Type, bytes)).toMatch(/vpermi2var/);
      expect(listingOf(Type, 264)).not.toMatch(/vpermi2var/);
    }
  });

  it.skipIf(targetOf(info().simd!).permutedBytes !== 1)('look bytes up in registers', () => {
    const { plan } = parallel((api) => {
      const [table, out] = [Int8Array.from({ length: 300 }, (_, k) => k * 7), new Float64Array(1000)];
      const bytes = Uint8Array.from(out, (_, k) => k);
      api.parallelFor(1000, (i) => (out[i] = table[bytes[i]]));
      return out;
    });
    expect(plan.assembly()).toMatch(/vperm[it]2b/);
  });

  it.each([1, 3])('of a transposition run in tiles, on %i threads', (threads) => {
    const transpose = (api: Api) => {
      const [from, to] = [Float32Array.from({ length: 150 * 77 }, (_, k) => k), new Float32Array(150 * 77)];
      api.parallelFor([150, 77], (y, x) => (to[x * 150 + y] = from[y * 77 + x]));
      return to;
    };
    expect(parallel(transpose, { threads }).plan.notes).toContain('the rows are run in tiles');
  });

  it('count in integers under a condition, whatever the bounds of the loop are', () => {
    const { plan } = parallel((api) => {
      const [starts, out] = [Int32Array.from({ length: 101 }, (_, k) => 3 * k), new Int32Array(100)];
      api.parallelFor(100, (i) => {
        let count = 0;
        for (let k = starts[i]; k < starts[i + 1]; k++) if (k & i) count++;
        out[i] = count;
      });
      return out;
    });
    expect(plan.ir('avx512')).not.toMatch(/fadd/);
  });

  it('index a short local array with no tests, and treat many strings as one kind', () => {
    const irOf = (kinds: number) =>
      parallel((api) => {
        const words = Array.from({ length: 100 }, (_, k) => `${k % kinds}`.padEnd(kinds > 7 ? 40 : 4));
        return api.parallelMap(words, (word) => {
          const row = new Float64Array(9);
          for (let k = 1; k < 9; k++) row[k] = row[k - 1] * 3 + word.charCodeAt(k & 1);
          return row[8];
        });
      }).plan.ir('avx512');
    expect(irOf(8)).not.toMatch(/^loop\d+:/m);
    expect(irOf(7).length).toBeLessThan(1.2 * irOf(8).length);
  });

  it.runIf(info().simd === 'avx512')('hide the latency of a long chain in each row', () => {
    const { plan } = parallel((api) => {
      const [bytes, out] = [Uint8Array.from({ length: 8000 }, (_, k) => k), new Int32Array(80)];
      api.parallelFor(80, (row) => {
        let hash = 1;
        for (let k = 0; k < 100; k++) hash = Math.imul(hash ^ bytes[row * 100 + k], 16777619);
        out[row] = hash;
      });
      return out;
    });
    expect(plan.lanes).toBeGreaterThan(1);
  });

  it('of a small search have 64 lanes', () => {
    const { plan } = parallel((api) => {
      const [sorted, out] = [Int32Array.from({ length: 999 }, (_, k) => 3 * k), new Int32Array(1000)];
      api.parallelFor(1000, (i) => {
        let [low, high] = [0, sorted.length];
        while (low < high) {
          const middle = (low + high) >>> 1;
          if (sorted[middle] < i) low = middle + 1;
          else high = middle;
        }
        out[i] = low;
      });
      return out;
    });
    expect(gangLoop(plan)).toMatch(/gather\.v64i32/);
  });

  it.each<[string, RegExp[], Kernel]>([
    [
      'stream with no masks or checks',
      [MASKS, CHECKS],
      ({ a, b, out }) =>
        (i) =>
          (out[i] = a[i] * 2 + b[i]),
    ],
    [
      'read backwards with no gather',
      [MASKS, CHECKS],
      ({ n, a, out }) =>
        (i) =>
          (out[i] = a[n - 1 - i]),
    ],
    [
      'read channels with no gather',
      [GATHERS],
      ({ pixels, ints }) =>
        (i) =>
          (ints[i] = pixels[4 * i] + pixels[4 * i + 2]),
    ],
    [
      'add integers as integers',
      [DOUBLES, /x i64>/],
      ({ ints, bytes }) =>
        (i) =>
          (ints[i] += bytes[i] * 3 + i),
    ],
    [
      'hash in 32 bits',
      [DOUBLES, /x i64>/],
      ({ ints }) =>
        (i) =>
          (ints[i] = Math.imul(ints[i] ^ (ints[i] >>> 15), 0x2c1b3c6d) + i),
    ],
    [
      'divide bytes by a constant as integers',
      [DOUBLES],
      ({ bytes }) =>
        (i) =>
          (bytes[i] = Math.floor((bytes[i] * 2) / 3)),
    ],
    [
      'clamp integers as integers',
      [DOUBLES],
      ({ pixels, bytes }) =>
        (i) =>
          (pixels[i] = 2 * bytes[i] - 100),
    ],
    [
      'keep wrapping BigInts in 64 bits',
      [/i128|i256/],
      ({ longs }) =>
        (i) =>
          (longs[i] = longs[i] * longs[i] + 1n),
    ],
    [
      'look up a table by a byte with no check',
      [CHECKS],
      ({ a, bytes, out }) =>
        (i) =>
          (out[i] = Math.sqrt(a[bytes[i]]) / a[i]),
    ],
    [
      'run a loop of even length with no masks',
      [MASKS],
      ({ n, a, out }) =>
        (i) => {
          let sum = 0;
          for (let k = 0; k < n; k++) sum += a[k] * a[i];
          out[i] = sum;
        },
    ],
    [
      'unroll a tiny loop',
      [MASKS, CHECKS],
      ({ a, b, out }) =>
        (i) => {
          out[i] = 0;
          for (let k = 0; k < 3; k++) out[i] += a[i] * b[k];
        },
    ],
  ])('%s', (_, absent, kernel) => {
    const code = gangLoop(parallel(over(kernel)).plan);
    for (const pattern of absent) expect(code).not.toMatch(pattern);
  });

  it('multiply floats as floats, where that is exact', () => {
    const assembly = parallel(
      over(
        ({ floats }) =>
          (i) =>
            (floats[i] *= floats[i]),
      ),
    ).plan.assembly('avx512');
    expect(assembly).toMatch(/vmulps.*zmm/);
    expect(assembly).not.toMatch(/vmulpd/);
  });

  it('gather where they must', () => {
    expect(gangLoop(parallel(over(ACCESSES['gathers of bytes and doubles'])).plan)).toMatch(GATHERS);
  });

  it('merge the stores to the channels of a pixel', () => {
    const kernel: Kernel =
      ({ pixels, bytes }) =>
      (i) => {
        pixels[4 * i] = bytes[i];
        pixels[4 * i + 2] = 255 - bytes[i];
        pixels[4 * i + 1] = bytes[i] >> 1;
        pixels[4 * i + 3] = 255;
      };
    const code = gangLoop(parallel(over(kernel)).plan);
    expect(count(code, /store <.*tbaa/)).toBe(1);
    expect(code).not.toMatch(MASKS);
  });

  it('are twice as wide in a loop that carries little', () => {
    const lanesOf = (kernel: Kernel) => parallel(over(kernel)).plan.lanes;
    expect(lanesOf(STATEMENTS['while, leaving at different times'])).toBe(2 * lanesOf(ACCESSES['in place']));
  });
});

describe('images', () => {
  const INTERIOR = 'the interior runs without its border tests';

  it.each<[string, string, Parameters<typeof image>[0]]>([
    [
      'a border test',
      INTERIOR,
      (api, { a, out }) =>
        api.parallelFor([H, W], (y, x) => {
          if (x === 0 || y === 0 || x === W - 1 || y === H - 1) return;
          out[y * W + x] = a[y * W + x - 1] + a[y * W + x + 1] + a[(y - 1) * W + x] + a[(y + 1) * W + x];
        }),
    ],
    [
      'clamped coordinates',
      INTERIOR,
      (api, { a, out }) =>
        api.parallelFor([H, W], (y, x) => {
          let sum = 0;
          for (let d = -1; d <= 1; d++) sum += a[y * W + Math.min(Math.max(x + d, 0), W - 1)];
          out[y * W + x] = sum;
        }),
    ],
    [
      'reads out of range',
      INTERIOR,
      (api, { a, out }) => api.parallelFor(H * W, (i) => (out[i] = a[i - W] + a[i + W])),
    ],
    [
      'a flat index',
      'the flat index is run as rows',
      (api, { a, b, out }) => api.parallelFor(H * W, (i) => (out[i] = a[i % W] * b[Math.floor(i / W)])),
    ],
    [
      'an item for each row',
      'lanes run along the inner loop',
      (api, { a, out }) =>
        api.parallelFor(H, (y) => {
          for (let x = 0; x < W; x++) out[y * W + x] = a[y * W + x] + y;
        }),
    ],
  ])('with %s need no masks or checks', (_, note, run) => {
    const { plan } = parallel(image(run));
    expect(plan.notes).toContain(note);
    expect(gangLoop(plan)).not.toMatch(MASKS);
    expect(gangLoop(plan)).not.toMatch(CHECKS);
  });
});

describe('captured numbers', () => {
  it('are parameters, so one kernel serves them all', () => {
    const { plans } = parallel(({ parallelFor }) => {
      const { a } = makeData(500);
      for (const k of [0.5, 1.25, -3.75]) parallelFor(500, (i) => (a[i] *= k));
      return a;
    });
    expect(new Set(plans.map((plan) => plan.ir())).size).toBe(1);
  });

  it('are constants while they set a stride, until it changes', () => {
    const { plans } = parallel(({ parallelFor }) => {
      const { a, out } = makeData(5000);
      for (const stride of [2, 3, 4, 5, 6]) parallelFor(500, (i) => (out[i] += a[i * stride]));
      return out;
    });
    expect(gangLoop(plans[0])).not.toMatch(GATHERS);
    expect(plans[4].ir()).toBe(plans[3].ir());
  });
});

it('logs a store only if a throw can follow it', () => {
  const irOf = (kernel: Kernel) => compiled(over(kernel)).plan.ir();
  const check = (x: number) => {
    if (x > 99) throw new Error('too large');
  };
  expect(
    irOf(
      ({ a }) =>
        (i) =>
          check(a[i]++),
    ),
  ).toContain('call void @undo');
  expect(
    irOf(
      ({ a }) =>
        (i) => (check(a[i]), a[i]++),
    ),
  ).not.toContain('call void @undo');
});

it('uses every core by default', () => {
  expect(parallel(over(ACCESSES['in place'], 100_000)).plan.threads).toBe(info().cores);
});
