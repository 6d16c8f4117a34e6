// Long items, which get their vectors from a loop of their own, and sums of floats that keep the loop's order.
import { describe, expect, it } from 'vitest';
import { compiled, parallel } from './support/check';

const WITHIN = 'the positions are checked to lie within a row';
const TERMS = "a float sum's terms are worked out side by side, and added in order";

const waves = (length: number) => Float64Array.from({ length }, (_, k) => 1.5 + Math.sin(k));

describe('a transform of each row', () => {
  const planFor = (size: number, stride: number, lastSpot = size - 1) =>
    compiled(({ parallelFor }) => {
      const rows = waves(20 * stride + size);
      const spots = Int32Array.from({ length: size }, (_, k) => (k === 0 ? lastSpot : size - 1 - k));
      parallelFor(20, (row) => {
        const first = row * stride;
        for (let k = 0; k < size; k++) rows[first + spots[k]] += k;
        for (let half = size >> 1; half >= 1; half >>= 1) {
          for (let run = first; run < first + size; run += 2 * half) {
            for (let k = run; k < run + half; k++)
              [rows[k], rows[k + half]] = [rows[k] + rows[k + half], rows[k] - rows[k + half]];
          }
        }
      });
      return rows;
    }).plan;

  it('runs in parallel, with vectors in its stages', () => {
    const plan = planFor(256, 256);
    expect(plan).toMatchObject({ parallel: true, lanes: 1, notes: expect.arrayContaining([WITHIN]) });
    expect(plan.assembly('avx512')).toMatch(/vsubpd.*zmm/);
  });

  it('is parallel for one length after another', () => {
    const { plans } = parallel(({ parallelFor }) =>
      [128, 256, 512].map((size) => {
        const rows = waves(8 * size);
        parallelFor(8, (row) => {
          for (let half = 1; half < size; half *= 2) {
            for (let k = 0; k < size; k += 2 * half) rows[row * size + k] += rows[row * size + k + half];
          }
        });
        return rows;
      }),
    );
    expect(plans).toHaveLength(3);
  });

  it('runs in order if the rows overlap', () => expect(planFor(256, 255).parallel).toBe(false));

  it.each([256, -1])('runs in order if one position is %i', (spot) => {
    expect(planFor(256, 256, spot).parallel).toBe(false);
  });
});

it('a histogram for each row needs no atomic updates, until a label strays', () => {
  const { plans } = parallel(({ parallelFor }) =>
    [0, 37].map((stray) => {
      const [labels, counts] = [Int32Array.from({ length: 9000 }, (_, k) => (k * k) % 37), new Int32Array(90 * 37)];
      labels[4321] += stray;
      parallelFor(90, (row) => {
        for (let k = 0; k < 100; k++) counts[row * 37 + labels[row * 100 + k]] += k;
      });
      return counts;
    }),
  );
  expect(plans.map(({ notes }) => notes.includes(WITHIN))).toEqual([true, false]);
});

describe('a few items that each take a chunk', () => {
  const n = 100_003;

  it('put their lanes along it, though the last is cut short', () => {
    const { plan } = parallel(({ parallelFor }) => {
      const [out, size] = [waves(n + 99), Math.ceil(n / 7)];
      parallelFor(7, (part) => {
        for (let k = part * size; k < Math.min((part + 1) * size, n); k++) out[k] += part;
      });
      return out;
    });
    expect(plan.notes).toContain('lanes run along the inner loop');
  });

  it('do not count up to a limit that they never reach', () => {
    const { plan } = parallel(({ parallelFor }) => {
      const [out, size] = [waves(100), 2 ** 40];
      parallelFor(7, (part) => {
        for (let k = part * size; k < Math.min((part + 1) * size, out.length); k++) out[k] += 1;
      });
      return out;
    });
    expect(plan.notes).not.toContain('lanes run along the inner loop');
  });

  it.each([
    [1, true],
    [2, false],
  ])('that ends %i rounded edges on is parallel: %s', (reach, isParallel) => {
    const { plan } = compiled(({ parallelFor }) => {
      const out = waves(n);
      const edge = (part: number) => Math.floor((part * n) / 7);
      parallelFor(7, (part) => {
        for (let k = edge(part); k < edge(part + reach); k++) out[k] = out[k] / 2 + part;
      });
      return out;
    });
    expect(plan.parallel).toBe(isParallel);
  });

  it('get a thread each, and vectors for the terms of their sums', () => {
    const { plan } = parallel(
      ({ parallelFor }) => {
        const [values, out] = [waves(n), new Float64Array(3)];
        parallelFor(3, (part) => {
          let sum = 0;
          for (let k = 0; k < n; k++) sum += Math.log(values[k] + part);
          out[part] = sum;
        });
        return out;
      },
      { threads: 3 },
    );
    expect(plan).toMatchObject({ lanes: 1, threads: 3 });
    expect(plan.assembly('avx512')).toMatch(/vdivpd.*zmm/);
  });
});

it.each([7, 9, 15, 16, 17])('a sum of %i dear terms compiles on one lane', (terms) => {
  const { plan } = compiled(({ parallelFor }) => {
    const out = new Float64Array(65);
    parallelFor(64, (i) => {
      let sum = 0;
      for (let k = 0; k < terms; k++) sum += Math.cos(k / 8);
      out[i + 1] = out[i] + sum;
    });
    return out;
  });
  expect(plan.lanes).toBe(1);
});

describe('a captured sum of dear terms', () => {
  it.each([1, 3])('keeps its bits over several launches, on %i threads', (threads) => {
    const { plan } = parallel(
      ({ parallelFor }) => {
        const [values, totals] = [waves(1_100_000), Float64Array.of(-0, 1e16)];
        let sum = 0.1;
        parallelFor({ start: 5, end: values.length }, (i) => {
          if (i % 7 === 0) return;
          if (values[i] > 1) sum += Math.sin(100 * values[i]);
          else sum -= Math.log(values[i]);
          if (i < 0.5 * values[i]) totals[0] += 0.5;
          totals[1] += values[i];
        });
        return [sum, ...totals];
      },
      { threads },
    );
    expect(plan.notes).toContain(TERMS);
  });

  it('runs in order if an item adds to it twice, or reads it', () => {
    const { plans } = compiled(({ parallelFor }) => {
      const values = waves(1000);
      let sum = 0;
      parallelFor(1000, (i) => void (sum = sum + Math.sin(values[i]) + Math.cos(values[i])));
      parallelFor(1000, (i) => void (values[i] = sum += Math.sin(values[i])));
      return [sum, values];
    });
    expect(plans.map((plan) => plan.parallel)).toEqual([false, false]);
  });
});

it('the least and the greatest of bytes stay bytes', () => {
  const { plan } = parallel(({ parallelFor }) => {
    const [from, to] = [Uint8Array.from({ length: 5002 }, (_, k) => k * k), new Uint8Array(5000)];
    parallelFor(5000, (i) => void (to[i] = Math.max(from[i], Math.min(from[i + 1], from[i + 2]))));
    return to;
  });
  expect(plan.assembly('avx512')).toMatch(/vpminub.*zmm/);
});
