// Every vector level that this machine can run, around the edges of a gang; and the code for other machines.
import { afterEach, describe, expect, it } from 'vitest';
import { configure, info } from '../dist';
import { compiled, errorOfLoop, ITEMS, over, parallel } from './support/check';
import { DOUBLES, makeData, pairs } from './support/data';
import { ACCESSES, STATEMENTS } from './support/programs';

const KERNELS = Object.entries({ ...STATEMENTS, ...ACCESSES });

afterEach(() => configure({ simd: undefined }));

describe.each(info().simdLevels)('%s', (simd) => {
  it.each(KERNELS)('%s', (_, kernel) => {
    configure({ simd });
    const { lanes } = parallel(over(kernel), { threads: 3 }).plan;
    for (const n of new Set([0, 1, lanes - 1, lanes, lanes + 1, 3 * lanes + 1])) {
      for (const threads of [1, 3]) expect(parallel(over(kernel, n), { threads }).plan.engine).toBe('cpu');
    }
  });

  it('uses registers of its own width', () => {
    configure({ simd });
    const { plan } = parallel(over(ACCESSES['in place']));
    expect(plan.lanes).toBe({ avx512: 16, avx2: 8, sse: 4, neon: 4 }[simd]);
    expect(plan.assembly()).toMatch(
      { avx512: /zmm/, avx2: /^(?![^]*zmm)[^]*ymm/, sse: /^(?![^]*[yz]mm)/, neon: /\.2d/ }[simd],
    );
  });

  it.each<(x: number, y: number) => number>([
    (x, y) => x ^ (y >>> x),
    (x, y) => Math.min(x, y),
    (x, y) => Math.max(x, y),
    (x, y) => x % y,
    (x, y) => (x | 0) % (y | 0),
    (x, y) => ((x >>> 0) / (y >>> 0)) | 0,
    (x, y) => Math.round(x) * Math.sign(y),
    (x, y) => Math.clz32(x) + Math.trunc(y),
  ])('%s over awkward values', (operation) => {
    configure({ simd });
    const { plan } = parallel(({ parallelFor }) => {
      const [a, b] = pairs(DOUBLES).map((column) => Float64Array.from(column));
      const [out, clamped] = [new Float64Array(a.length), new Uint8ClampedArray(a.length)];
      parallelFor(a.length, (i) => (clamped[i] = out[i] = operation(a[i], b[i])));
      return { out, clamped };
    });
    expect(plan.engine).toBe('cpu');
  });

  it.each([0, 1, 15, 16, 17, ITEMS - 1])('stops at a throw in item %i', (at) => {
    configure({ simd });
    const { result } = compiled(({ parallelFor }) => {
      const { a } = makeData(ITEMS);
      a[at] = 100;
      const body = (i: number) => {
        if ((a[i] *= 2) > 50) throw new RangeError(`${a[i]} at ${i}`);
      };
      return { error: errorOfLoop(() => parallelFor(ITEMS, body)), done: a.subarray(0, at + 1) };
    });
    expect(result.error).toEqual(new RangeError(`200 at ${at}`));
  });
});

describe('AArch64', () => {
  it.each(KERNELS)('compiles %s', (_, kernel) => {
    expect(parallel(over(kernel)).plan.assembly('aarch64')).toMatch(/kernel:[^]*\bx0\b[^]*\bret\b/);
  });

  it('uses NEON, and never fuses a multiply with an add', () => {
    const assembly = parallel(over(ACCESSES['in place'])).plan.assembly('aarch64');
    expect(assembly).toMatch(/fmul\s+v\d+\.2d/);
    expect(assembly).not.toMatch(/fmla|fmadd/);
  });
});
