// Arrays that an item makes, and the methods of all arrays.
import { describe, expect, it } from 'vitest';
import { agree, compiled, errorOfLoop, over, parallel, type Kernel } from './support/check';
import { noise, pairs } from './support/data';

const POSITIONS = [0, -0, 1, 2, 4, 5, 9, -1, -2, -5, -9, 1.9, -0.5, -1.5, NaN, Infinity, -Infinity, 2 ** 32];
const N = 203;

const each = (kernels: Record<string, Kernel>, check = parallel): void =>
  it.each(Object.entries(kernels))('%s', (_, kernel) => void check(over(kernel, N)));

/** Depends on every element, hole and position. */
function digest(list: ArrayLike<unknown>): number {
  let sum = list.length;
  for (let k = 0; k < list.length; k++) sum = sum * 1.25 + (!(k in list) ? 0.3 : Number(list[k] ?? 0.7));
  return sum;
}

/** Up to six elements, of which some are holes and some `undefined`. */
function ragged(bits: number): (number | undefined)[] {
  const list = new Array((bits >>> 20) % 7);
  for (let k = 0; k < list.length; k++) {
    const pick = (bits >> (3 * k)) & 7;
    if (pick > 1) list[k] = pick === 2 ? undefined : pick * 3;
  }
  return list;
}

/** Runs `use` for each pair of positions, and keeps what it gives. */
function overPositions(make: () => (from: number, to: number) => unknown): void {
  parallel(({ parallelFor }) => {
    const [from, to] = pairs(POSITIONS).map((column) => Float64Array.from(column));
    const [out, use] = [new Array(from.length).fill(0), make()];
    parallelFor(from.length, (i) => (out[i] = use(from[i], to[i])));
    return out;
  });
}

// prettier-ignore
describe('local arrays', () => each({
  'push and pop as a stack': ({ ints, out }) => (i) => {
    const stack = [ints[i] & 63];
    let sum = 0;
    while (stack.length > 0) {
      const top = stack.pop()!;
      sum = sum * 0.5 + top;
      if (top > 3) stack.push(top >> 1, top >> 2);
    }
    out[i] = sum + (stack.pop() ?? 1);
  },
  'shift and unshift, with holes': ({ ints, out }) => (i) => {
    const list = ragged(ints[i]);
    out[i] = (list.shift() ?? -1) + list.unshift(i, 2) + list.unshift() + digest(list);
  },
  'typed, of a varying length': ({ ints, a, out }) => (i) => {
    const bytes = new Int8Array(ints[i] & 31);
    for (let k = -1; k < 20; k++) bytes[k] = a[i] * k * 9;
    out[i] = digest(bytes);
  },
  'fixed, through a chain of methods': ({ a, b, out }) => (i) => {
    const scaled = [a[i], b[i], i].map((x, k) => x * k).reverse().concat(1, [2, a[i]]).slice(1);
    out[i] = scaled.reduce((sum, x) => sum / 2 + x) + new Array(3).fill(b[i])[i % 4];
  },
  'of objects': ({ a, b, out }) => (i) => {
    const points = [a[i], b[i], 1].map((x, k) => ({ x, k }));
    out[i] = points.sort((p, q) => p.x - q.x)[1].k;
  },
  'from and of': ({ a, ints, out }) => (i) => {
    const counted = Array.from({ length: (ints[i] % 5) + 0.5 }, (_, k) => k * a[i]);
    const made = digest(Array.from(ragged(ints[i]))) + digest(Array.of(i)) + digest(Uint8Array.of(i, -1, 2.5));
    out[i] = made + digest(Int16Array.from(counted, (x, k) => x * 1e4 + k)) + digest(Float32Array.from(counted));
  },
}));

// prettier-ignore
describe('holes', () => each({
  'map, filter and forEach': ({ ints, out }) => (i) => {
    const list = ragged(ints[i]);
    out[i] = digest(list.map((x, k, all) => (x ?? all.length) + k)) + digest(list.filter((x) => x !== 9));
    list.forEach((_, k) => (out[i] += k));
  },
  'reduce and reduceRight': ({ ints, out }) => (i) => {
    const [list, step] = [ragged(ints[i]), (sum = 1, x = 2, k: number) => sum * 3 + x + k];
    out[i] = list.reduce(step, undefined)! || 0;
    if (list.some(() => true)) out[i] += (list.reduce(step) ?? 5) * 7 + (list.reduceRight(step) ?? 6);
  },
  'searches': ({ ints, out }) => (i) => {
    const [list, isMissing] = [ragged(ints[i]), (x: unknown) => x === undefined];
    const places = [list.indexOf(undefined), list.lastIndexOf(undefined), list.findIndex(isMissing), list.findLastIndex(isMissing)];
    const found = [list.includes(undefined), list.some(isMissing), list.every(isMissing), list.find((x) => x! > 9), list.findLast((x) => x! > 9)];
    out[i] = digest(places) * 1000 + digest(found);
  },
  'reverse, slice and concat': ({ ints, out }) => (i) => {
    const list = ragged(ints[i]).reverse();
    out[i] = digest(list.concat(list.slice(1), i));
  },
  'sort as text': ({ ints, out }) => (i) => (out[i] = digest(ragged(ints[i]).sort())),
  'a callback that shortens the array': ({ ints, out }) => (i) => {
    const list = ragged(ints[i]);
    out[i] = digest(list.map((x) => (x ?? 0) + (list.pop() ?? 1)));
  },
}));

describe('positions', () => {
  const values = [3, NaN, -0, 3, 1];
  const lists = {
    short: () => [...values],
    long: () => Array(4).fill(values).flat(),
    typed: () => Float32Array.from(values),
  };

  describe.each(Object.entries(lists))('in a captured %s array', (_, make) => {
    it('slice and at', () =>
      overPositions(
        (list = make()) =>
          (from, to) =>
            digest(list.slice(from, to).map((x: number) => x || 2)) + (list.at(to) || 7),
      ));

    it('indexOf, lastIndexOf and includes', () =>
      overPositions(
        (list = make()) =>
          (sought, from) =>
            digest([list.indexOf(sought, from), list.lastIndexOf(sought, from), list.includes(sought, from)]) +
            digest([
              list.lastIndexOf(sought),
              list.lastIndexOf(sought, undefined),
              list.indexOf('3' as never, true as never),
            ]),
      ));
  });

  it('fill', () => overPositions(() => (from, to) => digest([1, 2, 3, 4, 5].fill(9, from, to))));

  it('join', () =>
    overPositions(() => (x, y) => [x | 0, null, 'a', true].slice(y).join() + Int8Array.of(x, y).join('; ')));
});

describe('sort', () => {
  const LENGTHS = [0, 1, 2, 3, 7, 8, 31, 63, 64, 65, 130, 257, 700, 1500, 4000];
  const SHAPES = 6;

  /** Long runs, ties and interleavings, which take a merge through all of its phases. */
  function shaped(shape: number, k: number, random: number): number {
    if (shape < 2) return shape === 0 ? random >> 12 : random & 3;
    if (shape < 4) return shape === 2 ? (k % 150) + (random & 15) : -(k % 97) * (k >> 7);
    return shape === 4 ? ((k % 211) >> 4) * 40 + ((k / 211) | 0) : k * (random & 63 ? 1 : -1);
  }

  const comparators: Record<string, (p: number, q: number) => unknown> = {
    consistent: (p, q) => (p >> 1) - (q >> 1),
    inconsistent: (p, q) => ((p * 7 + q) % 13 === 0 ? NaN : (p ^ q) % 11 === 0 ? p > q : p - q),
  };

  describe.each(Object.entries(comparators))('with a %s comparator', (_, compare) => {
    const makers = { plain: (length: number) => new Array(length), typed: (length: number) => new Int32Array(length) };

    it.each(Object.entries(makers))("makes V8's comparisons in a %s array", (_, make) => {
      parallel(({ parallelFor }) => {
        const [random, lengths] = [noise(4000), Int32Array.from(LENGTHS)];
        const out = new Int32Array(2 * SHAPES * lengths.length);
        parallelFor(SHAPES * lengths.length, (i) => {
          const list = make(lengths[(i / SHAPES) | 0]);
          for (let k = 0; k < list.length; k++) list[k] = shaped(i % SHAPES, k, random[k]);
          let trace = 0;
          list.sort((p, q) => {
            trace = (Math.imul(trace, 31) + p * 3 + q) | 0;
            return compare(p, q) as number;
          });
          out[2 * i] = trace;
          for (const x of list) out[2 * i + 1] = Math.imul(out[2 * i + 1], 31) + x;
        });
        return out;
      });
    });
  });

  it('puts -0 before 0, and NaN last, in a typed array', () => {
    parallel(({ parallelFor }) => {
      const values = Float64Array.from(noise(N + 100), (x) => POSITIONS[(x >>> 0) % POSITIONS.length]);
      const out = new Float64Array(100 * N);
      parallelFor(N, (i) => {
        const sorted = values.slice(i, i + (i % 101)).sort();
        for (let k = 0; k < 100; k++) out[100 * i + k] = sorted[k];
      });
      return out;
    });
  });

  // prettier-ignore
  each({
    'BigInts': ({ longs, out }) => (i) => (out[i] = Number(longs.slice(i, i + 5).sort()[1])),
    'a median of pushed values': ({ a, n, out }) => (i) => {
      const near = [];
      for (let k = Math.max(i - 3, 0); k <= Math.min(i + 3, n - 1); k++) near.push(a[k]);
      out[i] = near.sort((p, q) => p - q)[near.length >> 1];
    },
  });
});

describe('captured arrays that change', () => {
  it('sorts and reverses each row in place', () => {
    parallel(({ parallelFor }) => {
      const rows = Array.from({ length: N }, (_, i) => [...noise(i % 9, i + 1)]);
      parallelFor(N, (i) =>
        rows[i]
          .sort((p, q) => p - q)
          .reverse()
          .fill(i, 5),
      );
      return rows;
    });
  });

  it('scales each row by hand', () => {
    parallel(({ parallelFor }) => {
      const rows = Array.from({ length: N }, (_, i) => [...noise(i % 9, i + 1)]);
      parallelFor(N, (i) => {
        for (let k = 0, row = rows[i]; k < row.length; k++) row[k] *= 2;
      });
      return rows;
    });
  });

  it.each([
    [10, true],
    [11, false],
  ])('sorts and reverses subarrays of %d elements, 10 apart', (length, apart) => {
    const { plan } = compiled(({ parallelFor }) => {
      const flat = noise(10 * N + 1);
      parallelFor(N, (i) =>
        flat
          .subarray(10 * i, 10 * i + length)
          .sort()
          .reverse(),
      );
      return flat;
    });
    expect(plan.parallel).toBe(apart);
  });

  it('leaves a row whose holes move to V8', () => {
    const { plan } = compiled(({ parallelFor }) => {
      const rows = Array.from(noise(N), ragged);
      parallelFor(N, (i) => (i % 2 ? rows[i].reverse() : rows[i].sort((p, q) => q! - p!)));
      return rows.map(Object.entries);
    });
    expect(plan.bailed).toBeGreaterThan(0);
    expect(plan.bailed).toBeLessThan(N);
  });

  it('uses one as a queue, in order', () => {
    const { plan } = compiled(({ parallelFor }) => {
      const [queue, out] = [[1, 2, 3], new Float64Array(N)];
      parallelFor(N, (i) => (out[i] = i % 3 === 0 ? queue.shift()! : i % 7 === 0 ? queue.pop()! : queue.push(i)));
      return { queue, out };
    });
    expect(plan.parallel).toBe(false);
  });
});

describe('errors', () => {
  const faults: Record<string, (list: number[]) => unknown> = {
    'reducing nothing': (list) => list.slice(9).reduce((p, q) => p + q),
    'a callback that is no function': (list) => list.map(list[0] as never),
    'a comparator that is null': (list) => list.sort(null as never),
    'a comparator that gives a BigInt': (list) => list.sort(() => 1n as never),
    'a BigInt for a position': (list) => list.at(1n as never),
    'numbers for a BigInt array': (list) => BigInt64Array.from(list as never),
    'too great a length': () => Array.from({ length: 2 ** 32 }),
  };

  it.each(Object.entries(faults))('%s', (_, fault) => {
    const { result } = compiled(({ parallelFor }) => {
      const out = new Float64Array(N);
      const error = errorOfLoop(() => parallelFor(N, (i) => (i === 77 ? fault([i, 1]) : (out[i] = i))));
      return { error, before: out.slice(0, 77) };
    });
    expect(result.error).toBeInstanceOf(Error);
  });

  it('a detached array', () => {
    const { result } = compiled(({ parallelFor }) => {
      const [gone, out] = [new Uint8Array(8), new Float64Array(N)];
      structuredClone(gone, { transfer: [gone.buffer] });
      return errorOfLoop(() => parallelFor(N, (i) => (out[i] = gone.indexOf(i))));
    });
    expect(result).toBeInstanceOf(TypeError);
  });
});

describe('what stays in V8', () => {
  class Stack extends Array<number> {}
  const spreadable = { length: 1, 0: 5, [Symbol.isConcatSpreadable]: true };

  // prettier-ignore
  const kernels: Record<string, Kernel> = {
    'a borrowed method': ({ bytes, out }) => (i) => (out[i] = Array.prototype.map.call(bytes, (x) => x + 300)[i] as number),
    'a subclass': ({ out }) => (i) => (out[i] = Stack.of(i).length),
    'a spreadable object': ({ out }) => (i) => (out[i] = [i].concat(spreadable as never)[1]),
    'an object with elements': ({ out }) => (i) => (out[i] = Array.from({ length: 1, 0: i })[0] as number),
  };

  it.each(Object.entries(kernels))('%s', (_, kernel) => expect(agree(over(kernel, N)).plan.engine).toBe('js'));
});
