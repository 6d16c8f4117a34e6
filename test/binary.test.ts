import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { builtinName, intrinsicNamed } from '../dist/dispatch/builtins';
import { METHODS } from '../dist/hosted/binary';
import { agree, compiled, errorOfLoop, over, parallel, thrownBy, type Kernel } from './support/check';
import { BIGINTS, DOUBLES, makeData, noise, pairs, type Data } from './support/data';

const POSITIONS = [0, -0, 1, 3, 7, 8, 9, -1, -3, -8, -9, 0.9, -0.9, 2.5, -2.5, NaN, Infinity, -Infinity, 2 ** 32 + 1];
const bytesOf = (length: number, seed = 1) => Uint8Array.from(noise(length, seed));

/** The tests are typed for one class of array, and run on several. */
function arrayOf<T = Int32Array>(Type: { BYTES_PER_ELEMENT: number }, length: number, shared = false): T {
  const buffer = new (shared ? SharedArrayBuffer : ArrayBuffer)(length * Type.BYTES_PER_ELEMENT);
  return Reflect.construct(Type as Int32ArrayConstructor, [buffer]) as T;
}

/** BigInts pass for numbers here. NaN has no one pattern of bytes, so no float is written from it. */
function valuesFor(type: string): Float64Array {
  if (type.startsWith('Big')) return BigInt64Array.from(BIGINTS) as never;
  const values = [...DOUBLES, 2 ** 39 - 1, -(2 ** 39), 2 ** 40, 2 ** 47, -(2 ** 47), 2 ** 48 - 1];
  return Float64Array.from(/Float|Double/.test(type) ? values.filter((x) => !Number.isNaN(x)) : values);
}

const like = (array: Float64Array, contents: number | number[]): Float64Array =>
  Reflect.construct(array.constructor, [contents]);

/** Runs the items that V8 accepts as one loop with no bails. Then makes sure that each of the others throws. */
function sweep(count: number, make: () => { item: (k: number) => unknown; state: unknown }) {
  const trial = make();
  const items = Array.from({ length: count }, (_, k) => k);
  const bad = items.filter((k) => thrownBy(() => trial.item(k)));
  const good = items.filter((k) => !bad.includes(k));
  const { plan, result } = compiled(({ parallelFor }) => {
    const { item, state } = make();
    const picks = Int32Array.from(good);
    const run = (length: number) => parallelFor(length, (i) => item(picks[i]));
    run(good.length);
    const errors = bad.map((k) => errorOfLoop(() => (picks.fill(k), run(1))));
    return { state, errors };
  });
  expect(plan.bailed).toBe(0);
  expect(result.errors).not.toContain(undefined);
  return bad.length;
}

function failsAlike(kernel: Kernel) {
  const { result } = compiled((api) => errorOfLoop(() => over(kernel, 5)(api)));
  expect(result).toBeInstanceOf(Error);
}

describe('Atomics', () => {
  test.each([false, true])('a histogram runs in parallel (shared: %s)', (shared) => {
    parallel(({ parallelFor }) => {
      const bytes = bytesOf(5003);
      const counts = arrayOf(Int32Array, 256, shared);
      parallelFor(bytes.length, (i) => void Atomics.add(counts, bytes[i], 1));
      return [...counts];
    });
  });

  test.each([false, true])('bins that may be out of range run in parallel (shared: %s)', (shared) => {
    parallel(({ parallelFor }) => {
      const bins = Float64Array.from(noise(5003), (x) => (x >>> 0) / 2 ** 26);
      const counts = arrayOf(Uint32Array, 64, shared);
      parallelFor(bins.length, (i) => {
        Atomics.sub(counts, bins[i], i);
      });
      return [...counts];
    });
  });

  test.each([false, true])('counters and bit sets run in parallel (shared: %s)', (shared) => {
    parallel(({ parallelFor }) => {
      const ints = noise(5003);
      const [count, bits] = [arrayOf(Int32Array, 1, shared), arrayOf(Uint8Array, 16, shared)];
      const total = arrayOf<BigInt64Array>(BigInt64Array, 1, shared);
      parallelFor(ints.length, (i) => {
        if (ints[i] > 0) Atomics.add(count, 0, 1);
        Atomics.xor(bits, ints[i] & 15, ints[i] >> 8);
        Atomics.add(total, 0, BigInt(ints[i]));
      });
      return [...count, ...bits, ...total];
    });
  });

  test.each([false, true])('a result that is used keeps the order (shared: %s)', (shared) => {
    const { plan } = compiled(({ parallelFor }) => {
      const [ints, kept] = [noise(5003), new Int32Array(5003)];
      const cursor = arrayOf(Int32Array, 1, shared);
      parallelFor(ints.length, (i) => {
        if (ints[i] > 0) kept[Atomics.add(cursor, 0, 1)] = i;
      });
      return [kept, cursor[0]];
    });
    expect(plan.parallel).toBe(false);
  });

  const types = [Int8Array, Uint16Array, Int32Array, Uint32Array, BigInt64Array, BigUint64Array];
  test.each(types.flatMap((Type) => [false, true].map((shared) => [Type.name, shared, Type] as const)))(
    'every operation on %s (shared: %s)',
    (name, shared, Type) => {
      parallel(({ parallelFor }) => {
        const values = valuesFor(name);
        const [x, y] = pairs([...values]).map((column) => like(values, column));
        const array = arrayOf(Type, x.length, shared);
        const out = like(values, 10 * x.length);
        parallelFor(x.length, (i) => {
          const [a, b, at] = [x[i], y[i], 10 * i];
          out[at] = Atomics.store(array, i, a);
          out[at + 1] = Atomics.compareExchange(array, i, b, a);
          out[at + 2] = Atomics.compareExchange(array, i, a, b);
          out[at + 3] = Atomics.add(array, i, a);
          out[at + 4] = Atomics.xor(array, i, b);
          out[at + 5] = Atomics.sub(array, i, b);
          out[at + 6] = Atomics.or(array, i, a);
          out[at + 7] = Atomics.and(array, i, b);
          out[at + 8] = Atomics.exchange(array, i, a);
          out[at + 9] = Atomics.load(array, i);
        });
        return [out, [...array]];
      });
    },
  );

  test.each([false, true])('awkward indices (shared: %s)', (shared) => {
    const failures = sweep(POSITIONS.length, () => {
      const [at, out] = [Float64Array.from(POSITIONS), new Float64Array(POSITIONS.length)];
      const array = arrayOf(Int16Array, 8, shared);
      return { item: (k) => void (out[k] = Atomics.add(array, at[k], k + 1)), state: [out, array] };
    });
    expect(failures).toBe(10);
  });

  test.each(
    Object.entries<Kernel>({
      floats:
        ({ a }) =>
        (i) =>
          Atomics.add(a as never, i, 1),
      'clamped bytes':
        ({ pixels }) =>
        (i) =>
          Atomics.load(pixels as never, i),
      'a number for a BigInt':
        ({ longs }) =>
        (i) =>
          Atomics.store(longs, i, 1 as never),
      'a BigInt for a number':
        ({ ints }) =>
        (i) =>
          Atomics.or(ints, i, 1n as never),
      'no array': () => (i) => Atomics.load(i as never, 0),
    }),
  )('throws for %s', (_, kernel) => failsAlike(kernel));
});

describe('typed arrays', () => {
  const rows: Record<string, (data: Data, w: number) => (i: number) => unknown> = {
    fill:
      ({ out }, w) =>
      (i) =>
        out.fill(i / 3, i * w, (i + 1) * w),
    'set from a subarray':
      ({ out, a }, w) =>
      (i) =>
        out.set(a.subarray(i * w, (i + 1) * w), i * w),
    'set from another type':
      ({ out, bytes }, w) =>
      (i) =>
        out.set(bytes.subarray(i, i + w), i * w),
    'set from a literal':
      ({ out }, w) =>
      (i) =>
        out.set([i, -i, 0.5], i * w),
    'set from a local array':
      ({ out }, w) =>
      (i) =>
        out.set(new Float32Array(w).fill(i / 7), i * w),
    'a row':
      ({ out, a }, w) =>
      (i) => {
        const row = a.subarray(i * w, (i + 1) * w);
        let sum = 0;
        for (let k = 0; k < row.length; k++) sum += row[k];
        out[i] = sum;
      },
    'a row that is written':
      ({ out }, w) =>
      (i) => {
        const row = out.subarray(i * w, i * w + w);
        row.fill(i);
        row[1] = 0.5;
        row.copyWithin(2, 0, -1);
      },
    copyWithin:
      ({ a }, w) =>
      (i) =>
        a.copyWithin(i * w + 1, i * w, (i + 1) * w - 1),
    'a cleared scratch array': ({ out, bytes }, w) => {
      const seen = new Int32Array(32);
      return (i) => {
        seen.fill(0);
        for (let k = 0; k < w; k++) seen[bytes[i * w + k] & 31]++;
        out[i] = seen[i & 31];
      };
    },
  };
  test.each(Object.entries(rows))('%s runs in parallel', (_, kernel) => {
    parallel(({ parallelFor }) => {
      const data = makeData(101 * 17);
      parallelFor(101, kernel(data, 17));
      return data;
    });
  });

  test('a last row that is cut short runs in parallel', () => {
    parallel(({ parallelFor }) => {
      const [out, w] = [new Int32Array(1000), 17];
      const [copy, n] = [new Float32Array(out.length), Math.ceil(out.length / w)];
      parallelFor(n, (i) => out.fill(i, i * w, (i + 1) * w));
      parallelFor(n, (i) => copy.set(out.subarray(i * w, (i + 1) * w), i * w));
      parallelFor(n, (i) => out.fill(-i, i * w, Math.min((i + 1) * w, 990)));
      return [out, copy];
    });
  });

  test('rows of uneven lengths, some empty, stay compiled', () => {
    const { plan } = compiled(({ parallelFor }) => {
      const [starts, out] = [Int32Array.of(0, 0, 3, 3, 4, 9, 9), new Int8Array(9)];
      parallelFor(6, (i) => out.subarray(starts[i], starts[i + 1]).fill(i));
      return out;
    });
    expect(plan.bailed).toBe(0);
  });

  test.each(
    Object.entries<(row: Int16Array, x: number, y: number) => number>({
      fill: (row, x, y) => row.fill(300.5, x, y).length,
      'fill to the end': (row, x) => row.fill(undefined as never, x).length,
      subarray: (row, x, y) => row.subarray(x, y).length + (row.subarray(x, y)[0] ?? 0.5) + row.subarray(x).length / 16,
      copyWithin: (row, x, y) => row.copyWithin(x, y).length,
      'copyWithin with an end': (row, x, y) => row.copyWithin(2, x, y).length,
      'overlapping set': (row, x, y) => (row.set(row.subarray(x, 6), y), 0),
    }),
  )('%s at awkward positions', (_, use) => {
    const [x, y] = pairs(POSITIONS).map((column) => Float64Array.from(column));
    sweep(x.length, () => {
      const [array, out] = [Int16Array.from(noise(8 * x.length)), new Float64Array(x.length)];
      return { item: (k) => void (out[k] = use(array.subarray(8 * k, 8 * k + 8), x[k], y[k])), state: [array, out] };
    });
  });

  test.each([
    [Int32Array, Float32Array],
    [Uint8Array, Int32Array],
    [Float64Array, Int16Array],
  ])('set reads all of a source that shares its memory', (Target, Source) => {
    compiled(({ parallelFor }) => {
      const { buffer } = bytesOf(256).map((byte) => byte & 63);
      const [target, source] = [new Target(buffer), new Source(buffer)];
      parallelFor(24, (i) => target.set(source.subarray(9, 15), i));
      return new Uint8Array(buffer);
    });
  });

  test('rows of an array of arrays are filled and copied in parallel', () => {
    parallel(({ parallelFor }) => {
      const [rows, out] = [Array.from({ length: 101 }, (_, k) => bytesOf(1 + (k % 5), k + 1)), new Float32Array(505)];
      parallelFor(rows.length, (i) => out.set(rows[i].fill(i, 2), 5 * i));
      return [rows, out];
    });
  });

  test('set converts the elements of a plain array', () => {
    parallel(({ parallelFor }) => {
      const [values, out] = [[...DOUBLES], new Uint8ClampedArray(9 * DOUBLES.length)];
      parallelFor(9, (i) => out.set(values, i * values.length));
      return out;
    });
  });

  test.each(
    Object.entries<Kernel>({
      'a BigInt that fills nothing':
        ({ a }) =>
        () =>
          a.fill(1n as never, 0, 0),
      'a number that fills BigInts':
        ({ longs }) =>
        (i) =>
          longs.fill(i as never),
      'an empty source of BigInts':
        ({ a, longs }) =>
        () =>
          a.set(longs.subarray(0, 0) as never),
      'no source':
        ({ a }) =>
        () =>
          a.set(null as never),
      'a detached array': ({ a }) => (structuredClone(a.buffer, { transfer: [a.buffer] }), () => a.fill(0)),
    }),
  )('throws for %s', (_, kernel) => failsAlike(kernel));
});

describe('DataView', () => {
  test.each(['Int8', 'Uint8', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float32', 'Float64', 'BigInt64', 'BigUint64'])(
    '%s in both byte orders',
    (type) => {
      parallel(({ parallelFor }) => {
        const values = valuesFor(type);
        const [bytes, out] = [bytesOf(24 * values.length + 3), like(values, 4 * values.length)];
        const view = new DataView(bytes.buffer, 3);
        const [get, set] = [`get${type}` as 'getInt32', `set${type}` as 'setInt32'];
        parallelFor(values.length, (i) => {
          out[4 * i] = view[get](24 * i);
          out[4 * i + 1] = view[get](24 * i + 1, true);
          view[set](24 * i, values[i]);
          view[set](24 * i + 8, values[i], true);
          view[set](24 * i + 16, values[i], (i & 1) as never);
          out[4 * i + 2] = view[get](24 * i);
          out[4 * i + 3] = view[get](24 * i + 16, (i & 2) as never);
        });
        return [bytes, out];
      });
    },
  );

  test('a scratch view that shows the bits of a float runs in parallel', () => {
    parallel(
      over(({ a, out }) => {
        const scratch = new DataView(new ArrayBuffer(8));
        return (i) => {
          scratch.setFloat64(0, a[i]);
          out[i] = scratch.getUint32(0);
        };
      }),
    );
  });

  test('views that are held in an array are left to V8', () => {
    const { plan } = agree(({ parallelFor }) => {
      const views = [0, 1]
        .map(() => new DataView(new ArrayBuffer(4)))
        .flatMap((view) => Array<DataView>(20).fill(view));
      parallelFor(views.length, (i) => views[i].setInt32(0, 3 * views[i].getInt32(0) + i));
      return views.map((view) => view.getInt32(0));
    });
    expect(plan.engine).toBe('js');
  });

  test('awkward offsets', () => {
    const failures = sweep(POSITIONS.length, () => {
      const [at, out, bytes] = [Float64Array.from(POSITIONS), new Float64Array(POSITIONS.length), bytesOf(11)];
      const view = new DataView(bytes.buffer);
      return { item: (k) => view.setInt16(at[k], (out[k] = view.getUint32(at[k])) + 1), state: [out, bytes] };
    });
    expect(failures).toBe(10);
  });
});

describe('Buffer', () => {
  const fixed = ['Int16', 'Uint16', 'Int32', 'UInt32', 'Float', 'Double', 'BigInt64', 'BigUint64'];
  const sized = ['Int', 'UInt'].flatMap((type) => [`${type}LE`, `${type}BE`]);
  test.each(['Int8', 'UInt8', ...fixed.flatMap((type) => [`${type}LE`, `${type}BE`]), ...sized])('%s', (type) => {
    const values = valuesFor(type);
    const sizes = sized.includes(type) ? 7 : 1;
    sweep(sizes * values.length, () => {
      const buffer = Buffer.from(bytesOf(8 * sizes * values.length));
      const [out, ends] = [like(values, 2 * sizes * values.length), new Int32Array(sizes * values.length)];
      const [read, write] = [`read${type}` as 'readIntLE', `write${type}` as 'writeIntLE'];
      const item = (k: number) => {
        const size = 1 + Math.floor(k / values.length);
        out[2 * k] = buffer[read](8 * k, size);
        ends[k] = buffer[write](values[k % values.length], 8 * k, size);
        out[2 * k + 1] = buffer[read](8 * k, size);
      };
      return { item, state: [buffer, out, ends] };
    });
  });

  test('records are decoded and encoded in parallel', () => {
    parallel(({ parallelFor }) => {
      const [from, to] = [Buffer.from(bytesOf(7 * 301)), Buffer.alloc(12 * 301)];
      parallelFor(301, (i) => {
        const record = from.subarray(7 * i, 7 * i + 7);
        to.fill(i, 12 * i, 12 * i + 12);
        to.writeDoubleBE(record.readInt32LE() / record.slice(4).readUIntBE(0, 3), to.writeUint16LE(i, 12 * i));
      });
      return to;
    });
  });

  test.each(
    Object.entries<(buffer: Buffer, x: number, k: number) => number>({
      read: (buffer, x) => buffer.readInt16BE(x),
      write: (buffer, x) => buffer.writeFloatLE(0.1, x),
      fill: (buffer, x, k) => buffer.fill(k, 2, x).length,
    }),
  )('%s at awkward offsets', (_, use) => {
    const failures = sweep(POSITIONS.length, () => {
      const [at, out, buffer] = [
        Float64Array.from(POSITIONS),
        new Float64Array(POSITIONS.length),
        Buffer.from(bytesOf(8)),
      ];
      return { item: (k) => void (out[k] = use(buffer, at[k], k)), state: [out, buffer] };
    });
    expect(failures).toBeGreaterThan(10);
  });

  test('a fill with text is left to V8', () => {
    const { plan } = agree(({ parallelFor }) => {
      const buffer = Buffer.alloc(12);
      parallelFor(3, (i) => buffer.fill('ab', 4 * i, 4 * i + 3));
      return buffer;
    });
    expect(plan.engine).toBe('js');
  });
});

test('every built-in of this Node is recognised', () => {
  expect(Object.keys(METHODS).filter((name) => builtinName(intrinsicNamed(name) as never) !== name)).toEqual([]);
});

test('a Buffer method that was replaced before loading is not taken for the real one', () => {
  const script = `
    const { prototype } = Buffer;
    prototype.readInt32LE = prototype.readInt32BE;
    prototype.readInt8 = function readInt8(offset = 0) { return this[offset]; };
    const { builtinName } = require(${JSON.stringify(require.resolve('../dist/dispatch/builtins'))});
    console.log(builtinName(prototype.readInt32LE), builtinName(prototype.readInt8));`;
  expect(execFileSync(process.execPath, ['-e', script], { encoding: 'utf8' })).toBe(
    'Buffer.prototype.readInt32BE undefined\n',
  );
});
