// Items that walk along rows, gather neighbours or share loads with other rows: V8's results, by the quick way.
import { afterEach, describe, expect, it } from 'vitest';
import { configure, info } from '../dist';
import { compiled, parallel } from './support/check';

const RUNS = 'each lane reads neighbouring elements at once';
const WALKS = 'a walk along a row takes several rounds at a time';
const JAMS = 'several rows share their loads';
const GATHERS = /llvm\.masked\.(gather|scatter)/;

const TYPES = [Uint8Array, Int16Array, Float32Array, Float64Array];
const filled = <T>(Type: { from(list: number[]): T }, length: number): T =>
  Type.from(Array.from({ length }, (_, k) => (k * 37) % 101));
const count = (text: string, pattern: RegExp) => text.split('\n').filter((line) => pattern.test(line)).length;

afterEach(() => configure({ simd: info().simdLevels[0] }));

describe.each(info().simdLevels)('on %s', (simd) => {
  it.each(TYPES)('a filter runs along rows of every length, of a %o', (Type) => {
    configure({ simd });
    const { plans } = parallel(({ parallelFor }) =>
      [100, 101, 103, 107].map((width) => {
        const [rows, out] = [filled(Type, 37 * width), new Type(37 * width)];
        parallelFor(37, (y) => {
          let level = 0;
          for (let x = 0; x < width; x++) out[y * width + x] = level = level * 0.5 + rows[y * width + x] * 0.25;
        });
        return out;
      }),
    );
    for (const plan of plans) expect(plan.notes).toEqual(expect.arrayContaining([WALKS, RUNS]));
  });

  it.each(TYPES)('neighbours are read up to both ends of a %o, and past them', (Type) => {
    configure({ simd });
    const { plan } = parallel(({ parallelFor }) => {
      const [points, out] = [filled(Type, 900), new Float64Array(1000)];
      const picks = Int32Array.from(out, (_, k) => (k < 500 ? k % 300 : ((k * 7) % 906) / 3 - 1));
      parallelFor(1000, (i) => {
        const p = 3 * picks[i];
        out[i] = Math.sqrt(points[p + 1] ?? 0.5) / Math.sqrt(points[p - 1] ?? 2) + Math.sqrt(points[p + 2] ?? 3);
      });
      return out;
    });
    expect(plan.ir('avx512')).not.toMatch(GATHERS);
  });

  it.each([1, 3])('the rows of a product share their loads, even in place, on %i threads', (threads) => {
    configure({ simd });
    const { plans } = parallel(
      ({ parallelFor }) =>
        [4, 7, 70].map((h) => {
          const [w, depth] = [75, 70];
          const [a, b, c] = [h * depth, depth * w, h * w].map((length) => filled(Float64Array, length));
          parallelFor([h, w], (y, x) => {
            let sum = 0;
            for (let k = 0; k < depth; k++) sum += (a[y * depth + k] / 7) * b[k * w + x];
            c[y * w + x] += sum;
          });
          return c;
        }),
      { threads },
    );
    for (const plan of plans) expect(plan.notes).toContain(JAMS);
  });
});

it('a walk through a string may start before it and end after it', () => {
  const { plan } = parallel(({ parallelFor }) => {
    const text = 'a few short words \u2603 '.repeat(100);
    const [starts, out] = [Int32Array.from({ length: 102 }, (_, k) => k * 21 - 9 + (k % 5)), new Int32Array(101)];
    parallelFor(101, (i) => {
      let hash = 0;
      for (let k = starts[i]; k < starts[i + 1]; k++) hash = (Math.imul(hash, 31) + text.charCodeAt(k)) | 0;
      out[i] = hash;
    });
    return out;
  });
  expect(plan.notes).toContain(WALKS);
});

it('a walk ends where its counter would next overflow', () => {
  const { result } = parallel(({ parallelFor }) => {
    const [rows, out] = [filled(Float32Array, 6400), new Float64Array(64)];
    const firsts = Int32Array.from(out, (_, k) => 2147483647 - k);
    parallelFor(64, (i) => {
      let sum = 0;
      for (let k = firsts[i], at = 100 * i; k < 2147483647; k++) sum += rows[at++] + 1;
      out[i] = sum;
    });
    return out;
  });
  expect(result[0]).toBe(0);
});

it('the channels of a pixel are scattered together', () => {
  const { plan } = parallel(({ parallelFor }) => {
    const [from, to] = [filled(Uint8Array, 4 * 50 * 60), new Uint8Array(4 * 50 * 60)];
    parallelFor([50, 60], (y, x) => {
      if (from[4 * (y * 60 + x)] < 9) return;
      for (let c = 0; c < 4; c++) to[4 * (x * 50 + y) + c] = Math.sqrt(from[4 * (y * 60 + x) + c]);
    });
    return to;
  });
  expect(plan.ir('avx512')).not.toMatch(GATHERS);
});

describe('a load that a loop does not change', () => {
  const scenario = (overlaps: boolean) =>
    compiled(({ parallelFor }) => {
      const out = new Int32Array(2000).fill(3);
      const [limits, picks] = [overlaps ? out : filled(Int32Array, 2000), filled(Int32Array, 1000)];
      parallelFor(1000, (i) => {
        let sum = 0;
        for (let k = 0; k < 100; k++) {
          if (sum > limits[picks[i]]) sum = Math.sqrt(sum);
          out[i] = sum += Math.sqrt(limits[picks[i]] + k);
        }
      });
      return out;
    });

  it('is made once, before it', () => {
    const loops = scenario(false)
      .plan.ir('avx512')
      .match(/^loop\d+:[^]*?br .*!llvm\.loop/gm)!;
    expect(loops.map((loop) => count(loop, GATHERS))).toEqual(loops.map(() => 0));
  });

  it('stays in it if another view writes the element', () => {
    expect(scenario(true).plan.parallel).toBe(false);
  });
});

it('each row can be sorted in place, in parallel', () => {
  const { result } = parallel(({ parallelFor }) => {
    const rows = filled(Float32Array, 16 * 50);
    parallelFor(50, (row) => {
      const first = 16 * row;
      for (let a = 1; a < 16; a++) {
        const value = rows[first + a];
        let b = a - 1;
        for (; b >= 0 && rows[first + b] > value; b--) rows[first + b + 1] = rows[first + b];
        rows[first + b + 1] = value;
      }
    });
    return rows;
  });
  expect(result.slice(16, 32)).toEqual(result.slice(16, 32).sort());
});

it('a dear branch is skipped when no lane takes it, however it is split up', () => {
  const { plan } = parallel(({ parallelMap }) =>
    parallelMap(filled(Float64Array, 1000), (x) => {
      if (x < 99) return x;
      for (const by of [3, 5, 7, 9]) {
        x = ((((((x * by - 1) * by - 2) * by - 3) * by - 4) * by - 5) * by - 6) * by;
        if (x < by) return -x;
      }
      return x;
    }),
  );
  expect(plan.ir('avx512')).toMatch(/bitcast <\d+ x i1> .* to i\d+\n.*icmp ne i\d+ .*\n\s*br i1/);
});

it('a store is not merged across an atomic, which may publish it', () => {
  const { plan } = compiled(({ parallelFor }) => {
    const [data, ready] = [2000, 100].map((length) => new Int32Array(new SharedArrayBuffer(4 * length)));
    parallelFor(100, (i) => {
      data[20 * i] = 12345;
      Atomics.store(ready, i, 1);
      data[20 * i + 1] = 54321;
    });
    return [...data, ...ready];
  });
  expect(
    plan
      .ir()
      .match(/12345|seq_cst|54321/g)!
      .join(),
  ).toMatch(/^(12345,seq_cst,54321,?)+$/);
});

it('merged stores that reach into the next item keep all their values', () => {
  const { result } = compiled(({ parallelFor }) => {
    const out = new Int32Array(73);
    parallelFor(32, (i) => {
      const twice = i * 33554434 - i * 33554432;
      out[2 * i] = 1;
      out[twice + 1] = 1;
      out[twice + 2] = 1;
    });
    return out;
  });
  expect(result[64]).toBe(1);
});

describe('items that write from their own start to the next', () => {
  const planFor = (startOf: (row: number) => number, shift = 0) =>
    compiled(({ parallelFor }) => {
      const [starts, out] = [Int32Array.from({ length: 201 }, (_, row) => startOf(row)), filled(Float64Array, 1500)];
      const seen = out.subarray(shift);
      parallelFor(200, (row) => {
        let sum = 0;
        for (let k = starts[row]; k < starts[row + 1]; k++) sum += out[k] += row;
        for (let k = starts[row]; k < starts[row + 1]; k++) seen[k] /= sum;
      });
      return out;
    }).plan;

  it('run in parallel if the starts never fall', () => {
    const plan = planFor((row) => 8 * row - (row % 5) * 2);
    expect(plan.parallel).toBe(true);
    expect(plan.notes).toContain('the starts of the rows are checked to be in order');
  });

  it.each([1, 100, 200])('run in order if start %i falls', (fallen) => {
    expect(planFor((row) => 7 * row + 9 - (row === fallen ? 8 : 0)).parallel).toBe(false);
  });

  it('run in order if a shifted view reaches other rows', () => {
    expect(planFor((row) => 7 * row, 600).parallel).toBe(false);
  });
});

it('scatters in two branches run in order if they meet, though neither repeats an index', () => {
  const { plan } = compiled(({ parallelFor }) => {
    const [order, out] = [Int32Array.from({ length: 1000 }, (_, k) => Math.min(k, 999 - k)), new Int32Array(1000)];
    parallelFor(1000, (i) => {
      if (i < 500) out[order[i]] = i + 1;
      else out[order[i]] = -i;
    });
    return out;
  });
  expect(plan.parallel).toBe(false);
});

it('a row that the data picks is checked once, and may lie partly or wholly outside', () => {
  const { plan } = parallel(({ parallelFor }) => {
    const [table, out] = [filled(Float64Array, 1000), new Float64Array(100 * 40)];
    const picks = Float64Array.from({ length: 99 }, (_, k) => [0, 1920, 1922, -2, 5, NaN, -0, 2 ** 33][k % 8]);
    parallelFor(100, (i) => {
      for (let pass = 0; pass < 5 + (i & 1); pass++) {
        const from = picks[i] / 2;
        for (let k = 0; k < 40; k++) out[i * 40 + k] += table[from + k];
      }
    });
    return out;
  });
  expect(plan.notes).toContain('an inner loop checks its bounds once');
});

it.each([0, 1, 2, 3])('lanes that share elements need no gather, from item %i on', (start) => {
  const { plan } = parallel(({ parallelFor }) => {
    const [halves, quarters, out] = [filled(Float32Array, 505), filled(Int32Array, 250), new Float64Array(1000)];
    parallelFor({ start, end: 1000 }, (i) => (out[i] = halves[5 + (i >> 1)] - quarters[i >> 2]));
    return out;
  });
  expect(plan.ir('avx512')).toMatch(/load <8 x float>[^]*load <4 x i32>/);
});

it("a load in a loop's own test keeps its bounds check", () => {
  const { result } = compiled(({ parallelFor }) => {
    const [table, starts] = [filled(Float64Array, 640).subarray(0, 320), Int32Array.of(0, 220, 7, 220)];
    const [copies, after] = [new Float64Array(400), new Float64Array(4)];
    parallelFor(4, (i) => {
      const start = starts[i];
      let [value, k] = [0, 0];
      while (((value = table[start + k]), k < 100)) copies[i * 100 + k++] = value;
      after[i] = value;
    });
    return after;
  });
  expect(result[1]).toBeNaN();
});
