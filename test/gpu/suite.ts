// The differential tests that need a GPU. They use Node's own runner, so that they run wherever Node alone is.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import * as abreast from '../../dist';
import { addon } from '../../dist/addon';
import * as promises from '../../dist/promises';
import { crossCheck, type Api } from '../../dist/testing';
import { BIGINTS, DOUBLES, makeData, noise, pairs } from '../support/data';
import { operandsFor } from '../support/operands';
import { ACCESSES, STATEMENTS } from '../support/programs';

const { explain, parallelFor, toDevice } = abreast;
const GPU = { device: 'gpu' } as const;
/** The stand-in for the driver is slow, so it gets less of everything. */
const SCALE = abreast.info().gpu === 'Fake GPU' ? 1 : 16;
const add = (a: number, b: number): number => a + b;

/** Fails unless V8 and the GPU agree, and every loop ran on the engine. */
function agree(scenario: (api: Api) => unknown, engine = 'gpu'): abreast.Plan[] {
  const plans = explain(() => crossCheck(scenario, GPU));
  assert.notEqual(plans.length, 0);
  for (const plan of plans) assert.equal(plan.engine, engine, String(plan));
  return plans;
}

function errorOf(run: () => unknown): string {
  try {
    run();
  } catch (error) {
    return String(error);
  }
  return 'nothing';
}

describe('statements and accesses', () => {
  for (const [name, kernel] of Object.entries({ ...STATEMENTS, ...ACCESSES })) {
    test(name, () => {
      agree((api) => {
        const data = makeData(1003);
        api.parallelFor(data.n, kernel(data));
        return data;
      });
    });
  }
});

describe('numbers', () => {
  const UNARY = 'exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh cbrt';
  for (const name of [...UNARY.split(' '), 'atan2', 'hypot', 'pow']) {
    test(`Math.${name}`, () => {
      const [x, y] = operandsFor(name, 10_000 * SCALE);
      const body = new Function('i', 'x', 'y', 'out', `out[i] = Math.${name}(x[i], y[i]);`) as () => void;
      agree((api) => {
        const out = new Float64Array(x.length);
        api.parallelFor(x.length, body, { args: [x, y, out] });
        return out;
      });
    });
  }

  test('arithmetic has no fused step, no approximation and no flush to zero', () => {
    const [x, y] = pairs([...DOUBLES, 1e-310, 3e-320, 1 / 3]).map((column) => Float64Array.from(column));
    agree((api) => {
      const [out, small, bytes] = [
        new Float64Array(8 * x.length),
        new Float32Array(2 * x.length),
        new Uint8ClampedArray(x.length),
      ];
      api.parallelFor(x.length, (i) => {
        const [a, b] = [x[i], y[i]];
        const results = [
          a * b + a,
          a / b,
          a % b,
          Math.sqrt(a),
          Math.min(a, b),
          Math.round(a),
          a ^ b,
          (a | 0) % (b | 0),
        ];
        for (let k = 0; k < 8; k++) out[8 * i + k] = results[k];
        small[2 * i] = Math.fround(a) * Math.fround(b);
        small[2 * i + 1] = Math.fround(a) / Math.fround(b);
        bytes[i] = a + b;
      });
      return { out, small, bytes };
    });
  });

  test('BigInts of 128 bits divide and convert', () => {
    const [x, y] = pairs(BIGINTS, BIGINTS.filter(Boolean)).map((column) => BigInt64Array.from(column));
    const [plan] = agree((api) => {
      const [out, sizes] = [new BigInt64Array(4 * x.length), new Float64Array(x.length)];
      api.parallelFor(x.length, (i) => {
        const wide = x[i] * y[i] + 12345n;
        const [p, q] = [BigInt.asUintN(64, x[i]), BigInt.asUintN(64, y[i])];
        out[4 * i] = wide / (y[i] | 1n);
        out[4 * i + 1] = wide % (x[i] | 1n);
        out[4 * i + 2] = (p * p) % q;
        out[4 * i + 3] = BigInt(Number(wide)) >> 60n;
        sizes[i] = Number(wide);
      });
      return { out, sizes };
    });
    assert.equal(plan.bailed, 0);
  });
});

describe('the five loops', () => {
  for (const n of [1, 5000, 300_001 * SCALE]) {
    const { a, ints } = makeData(n);
    test(`over ${n} items`, () => {
      agree((api) => [
        api.parallelReduce(n, (i) => Math.sin(a[i]), add, 0.5),
        api.parallelReduce(n, (i) => ints[i], Math.max, -Infinity),
        api.parallelScan(n, (i) => a[i] * 0.1, add, 1, new Float64Array(n)),
        api.parallelMap(a, (x, i) => x * i),
        api.parallelFilter(ints, (x) => x % 3 === 0),
      ]);
    });
  }

  test('over three dimensions that start anywhere, with a border', () => {
    agree((api) => {
      const [from, out] = [noise(40 * 50 * 60), new Int32Array(40 * 50 * 60).fill(7)];
      const at = (z: number, y: number, x: number): number => from[(z * 50 + y) * 60 + Math.min(Math.max(x, 0), 59)];
      api.parallelFor([{ start: 3, end: 37 }, 50, { start: 0, end: 60 }], (z, y, x) => {
        out[(z * 50 + y) * 60 + x] = at(z, y, x - 1) + at(z - 1, y, x + 1);
      });
      return out;
    });
  });
});

describe('shared state', () => {
  const { a, bytes, picks, n } = makeData(100_000 * SCALE);
  test('counters, extremes and histograms', () => {
    agree((api) => {
      const [counts, narrow, sums] = [new Uint32Array(256), new Uint8Array(n), new Float64Array(16)];
      const stats = { hits: 0, peak: -Infinity };
      api.parallelFor(n, (i) => {
        counts[bytes[i]]++;
        narrow[picks[i]] += 3;
        sums[bytes[i] & 15] += bytes[i];
        if (a[i] > 1) stats.hits++;
        stats.peak = Math.max(stats.peak, a[i]);
      });
      return { counts, narrow, sums, stats };
    });
  });

  test('Atomics of every width', () => {
    agree((api) => {
      const [small, shorts, words, longs] = [
        new Int8Array(7),
        new Uint16Array(5),
        new Int32Array(3),
        new BigInt64Array(2),
      ];
      api.parallelFor(20_000, (i) => {
        Atomics.add(small, i % 7, bytes[i]);
        Atomics.xor(shorts, i % 5, i);
        Atomics.sub(words, i % 3, i);
        Atomics.add(longs, i & 1, BigInt(i) << 30n);
      });
      return { small, shorts, words, longs };
    });
  });
});

describe('items that leave the GPU', () => {
  test('the lowest error wins, and nothing is done twice', () => {
    agree((api) => {
      const visits = new Int32Array(50_000);
      const body = (i: number): void => {
        visits[i]++;
        if (i % 9000 === 8999) throw new RangeError(`item ${i}`);
      };
      return [errorOf(() => api.parallelFor(visits.length, body)), visits.slice(0, 9000)];
    });
  });

  test('a BigInt that outgrows its width is finished by V8', () => {
    const [plan] = agree((api) => {
      const out = new BigInt64Array(3000);
      api.parallelFor(out.length, (i) => {
        out[i] += 1n;
        out[i] += (1n << BigInt(i % 1000 === 0 ? 400 + i : i & 7)) % 1000003n;
      });
      return out;
    });
    assert.equal(plan.bailed, 3);
  });

  test('objects, arrays and strings that escape are made on the host', () => {
    agree((api) =>
      api.parallelMap(Array.from(noise(2000)), (x, i) => ({
        x,
        name: `item ${i}`,
        list: Array.from({ length: i % 40 }, (_, k) => k * x),
      })),
    );
  });

  test('a loop that must run in order runs on the CPU, and says so', () => {
    const [plan] = agree((api) => {
      const { a } = makeData(1000);
      api.parallelFor(999, (i) => (a[i + 1] += a[i]));
      return a;
    }, 'cpu');
    assert.match(plan.notes.join(), /does not run on the GPU, because its items must run in order/);
  });
});

describe('transfers', () => {
  test('a pipeline leaves unwritten elements intact, and overlapping views as one', () => {
    const n = 1_500_000 * Math.min(SCALE, 4);
    agree((api) => {
      const all = new Float64Array(4 * n).map((_, k) => k);
      const [from, to] = [all.subarray(0, 2 * n), all.subarray(n)];
      api.parallelFor(n - 9, (i) => i % 3 !== 0 && (to[n + 2 * i + 5] = from[i] + from[i + 7]));
      api.parallelFor(n, (i) => (from[n - 1 - i] = to[i] * 2));
      return new Uint32Array(all.buffer).reduce((hash, word) => Math.imul(hash, 31) + word, 0);
    });
  });

  test("data larger than the GPU's free memory is streamed, or else runs on the CPU", async () => {
    const { Memory, describe: look } = addon().gpu;
    // Idle scratch memory is given back after two seconds.
    await sleep(2500);
    const n = 8 << 20;
    const hogs = [new Memory(look().freeBytes - (SCALE === 1 ? 48 : 1024) * 2 ** 20)];
    while (look().freeBytes > 48 * 2 ** 20 && hogs.at(-1)!.address) hogs.push(new Memory(8 * 2 ** 20));
    try {
      const [a, out] = [new Float64Array(n).map((_, i) => i), new Float64Array(n)];
      const engineOf = (body: (i: number) => void): string => explain(() => parallelFor(n, body, GPU))[0].engine;
      assert.equal(
        engineOf((i) => (out[i] = a[i] + 1)),
        'gpu',
      );
      assert.ok(out.every((x, i) => x === i + 1));
      assert.equal(
        engineOf((i) => (out[i] = a[a[n - 1 - i]])),
        'cpu',
      );
      assert.ok(out.every((x, i) => x === n - 1 - i));
      assert.throws(() => toDevice(a), { code: 'ERR_KERNEL_OUT_OF_MEMORY' });
    } finally {
      for (const hog of hogs) hog.free();
    }
  });
});

describe('toDevice', () => {
  test('keeps its values across the GPU, the CPU and V8', () => {
    const array = toDevice(Float64Array.from({ length: 5000 }, (_, i) => i));
    const double = (i: number): number => (array[i] *= 2);
    const engines = explain(() => {
      for (const device of ['gpu', 'gpu', 'cpu', 'auto', 'gpu'] as const) {
        parallelFor(array.length, double, { device });
        array[1]++;
      }
    }).map(({ engine }) => engine);
    assert.deepEqual(engines, ['gpu', 'gpu', 'cpu', 'gpu', 'gpu']);
    assert.deepEqual([array[1], array.read()[4999]], [63, 4999 * 32]);
    array.write([9]);
    assert.equal(
      abreast.parallelReduce(2, (i) => array[i], add, 0, GPU),
      72,
    );
  });

  test('serves all five loops, and a histogram', () => {
    agree((api) => {
      const { a, bytes, n } = makeData(300_000);
      const [input, prefixes, sums] = [
        api.toDevice(a),
        api.toDevice(new Float64Array(n)),
        api.toDevice(new Float64Array(4)),
      ];
      api.parallelScan(n, (i) => input[i], add, 0, prefixes);
      api.parallelFor(n, (i) => (sums[bytes[i] & 3] += 2));
      const mapped = api.parallelMap(prefixes, (x) => -x);
      return [
        api.parallelFilter(mapped, (x) => x > 10).read(),
        sums.read(),
        api.parallelReduce(n, (i) => mapped[i], add, 0),
      ];
    });
  });

  test('is freed by dispose and by the collector', () => {
    const { Memory, describe: look } = addon().gpu;
    const hog = new Memory(look().freeBytes - 200 * 2 ** 20);
    const source = new Uint8Array(64 << 20);
    for (let k = 0; k < 8; k++) toDevice(source);
    const array = toDevice(source);
    const before = look().freeBytes;
    array[Symbol.dispose]();
    assert.ok(look().freeBytes >= before + source.length);
    assert.throws(() => parallelFor(9, (i) => array[i]++, GPU), { code: 'ERR_KERNEL_DETACHED' });
    hog.free();
  });
});

describe('promises and stopping', () => {
  const out = new Float64Array(512);
  const endless = (i: number): void => {
    let x = i;
    while (x !== -1) x = Math.sqrt(x + 1);
    out[i] = x;
  };

  test('calls in flight keep their order', async () => {
    const data = new Int32Array(200_000);
    let calls!: Promise<void>[];
    const plans = explain(
      () => (calls = [1, 2, 3].map((k) => promises.parallelFor(data.length, (i) => (data[i] = data[i] * 10 + k), GPU))),
    );
    await Promise.all(calls);
    assert.deepEqual([new Set(data), new Set(plans.map(({ engine }) => engine))], [new Set([123]), new Set(['gpu'])]);
  });

  test('a timeout and a signal stop an endless kernel, and the GPU goes on', async () => {
    const [plan] = explain(() =>
      assert.throws(() => parallelFor(512, endless, { ...GPU, timeout: 1500 }), { name: 'TimeoutError' }),
    );
    assert.equal(plan.engine, 'gpu');
    const controller = new AbortController();
    const call = promises.parallelFor(512, endless, { ...GPU, signal: controller.signal });
    await sleep(100);
    toDevice(out)[Symbol.dispose]();
    controller.abort('stop');
    await assert.rejects(call, (reason) => reason === 'stop');
    await promises.parallelFor(512, (i) => (out[i] = i), GPU);
    assert.equal(out[511], 511);
  });
});

describe('a device array that a pending call uses', () => {
  const copy = (i: number, out: Float64Array, array: abreast.DeviceArray<Float64Array>, k: number): void => {
    out[i] = array[k + i];
  };
  const onGpu = (array: abreast.DeviceArray<Float64Array>, k: number): number => {
    const out = new Float64Array(1);
    parallelFor(1, copy, { ...GPU, args: [out, array, k] });
    return out[0];
  };

  /** Runs `act` during the call's upload of a large array, and gives what the call gave or the code that it threw. */
  async function duringUpload(act: (array: abreast.DeviceArray<Float64Array>) => void) {
    const array = toDevice(new Float64Array(8 << 20));
    const options = { ...GPU, args: [new Float64Array(1), array, 0] as [Float64Array, typeof array, number] };
    await promises.parallelFor(1, copy, options);
    array[1] = 1;
    await sleep(1);
    const call = promises.parallelFor(1, copy, options);
    act(array);
    return { array, code: await call.catch(({ code }) => code) };
  }

  test('has arrived before another call reads it', async () => {
    const array = toDevice(new Float64Array(1 << 20));
    const last = async (): Promise<number> => {
      const out = new Float64Array(1);
      await promises.parallelFor(1, copy, { ...GPU, args: [out, array, array.length - 1] });
      return out[0];
    };
    for (let k = 1; k < 20; k++) {
      array[array.length - 1] = k;
      assert.deepEqual(await sleep(1).then(() => Promise.all([last(), last()])), [k, k]);
    }
  });

  test('can be disposed of', async () => {
    assert.equal((await duringUpload((array) => array[Symbol.dispose]())).code, 'ERR_KERNEL_DETACHED');
  });

  test('keeps what is written to its other elements', async () => {
    const { array } = await duringUpload((array) => (array[9] = 7));
    assert.deepEqual([array[9], onGpu(array, 9)], [7, 7]);
  });

  for (const device of ['cpu', 'gpu'] as const) {
    test(`is the same on both sides after a call on the ${device} that was looked at and stopped`, async () => {
      const array = toDevice(new Float64Array(1));
      const count = (i: number): void => {
        while (array[i] !== -1) array[i]++;
      };
      const controller = new AbortController();
      const options = { device, ensure: 'native', signal: controller.signal } as const;
      const call = promises.parallelFor(1, count, options);
      const look = (): number => (device === 'cpu' ? onGpu(array, 0) : array[0]);
      for (let k = 0; k < 2; k++) await sleep(400).then(look);
      await sleep(20);
      controller.abort('stop');
      await assert.rejects(call, (reason) => reason === 'stop');
      assert.ok(array[0] > 0);
      assert.equal(onGpu(array, 0), array[0]);
    });
  }

  test('is not written by a kernel whose call has timed out', async () => {
    const zeros = new Float32Array(8 << 20);
    const array = toDevice(zeros);
    const fill = (i: number): number => (array[i] = Math.exp(i % 7));
    await promises.parallelFor(array.length, fill, GPU);
    await promises.parallelFor(array.length, fill, { ...GPU, timeout: 15 }).catch(() => {});
    array.write(zeros);
    await sleep(500);
    assert.equal(array.read().findIndex(Boolean), -1);
  });
});

test('memory is freed although promise calls always overlap', async () => {
  let goesOn = true;
  const chains = [0, 1, 2].map(async () => {
    const array = toDevice(new Float32Array(1 << 20));
    while (goesOn) await promises.parallelFor(array.length, (i) => (array[i] = Math.exp(i % 7)), GPU);
  });
  await sleep(300);
  let most = 0;
  for (let k = 0; k < 20; k++) {
    await sleep(30, toDevice(new Float64Array(2 << 20))[Symbol.dispose]());
    most = Math.max(most, addon().gpu.retiredBytes());
  }
  goesOn = false;
  await Promise.all(chains);
  assert.ok(most < 200 << 20, `${most} bytes waited to be freed`);
});

test('the sign of a zero survives in a quotient that is compared', () => {
  agree((api) => api.parallelMap(new Int32Array(99), (_, i) => Number(1 / (i & 1 ? -0 : Infinity) < 0)));
});

test('an integer that is 0 or -1 keeps its sign as a double', () => {
  const sought = 3;
  agree((api) => api.parallelMap(new Float64Array(99), (_, i) => [i].indexOf(sought)));
  agree((api) => api.parallelMap(new Float32Array(99), (_, i) => (i << 31) >> 31));
});

test('the low bit of a product can be tested', () => {
  agree(({ parallelFor }) => {
    const width = 65;
    const out = new Int32Array(9 * width);
    parallelFor(9, (y) => {
      for (let x = 0; x < width; x++) {
        if (((y * width + x) & 1) === 0) return;
        out[y * width + x] = 1;
      }
    });
    return out;
  });
});

test('a choice between 1 and -0 keeps its sign as a float', () => {
  const values = Float32Array.from({ length: 99 }, (_, k) => k - 50);
  agree((api) => api.parallelMap(values, (value) => (value > 0 ? 1 : -0)));
  agree((api) => api.parallelMap(values, (value) => (value > 0 ? -0 : 1), { into: new Float64Array(99) }));
});

test('a negative BigInt is shifted, scaled and masked with its sign', () => {
  const words = BigInt64Array.from({ length: 99 }, (_, k) => BigInt(k - 50) * 0x1e3779b97f4a7c1n);
  const ints = Int32Array.from(words, (_, k) => k - 50);
  agree((api) => api.parallelMap(new Float64Array(99), (_, i) => Number(BigInt.asUintN(127, words[i]))));
  agree((api) => api.parallelMap(words, (word) => (word >> 40n) & 0xffffffffn));
  agree((api) => api.parallelMap(words, (word) => (word < 0n ? 15n : 0n)));
  agree((api) => api.parallelMap(Float64Array.from(ints), (value) => Number(words[(value >> 31) & 15])));
  agree((api) => api.parallelMap(words, (_, i) => BigInt(ints[i]) * 0x80000000n));
  agree((api) => api.parallelMap(ints, (int) => ((int << 16) >> 16) << 15));
});

test('a negated 64-bit BigInt rounds as V8 does', () => {
  const words = BigUint64Array.from({ length: 99 }, (_, k) => BigInt(k) * 0x9e3779b97f4a7c15n);
  agree((api) => api.parallelMap(new Float64Array(99), (_, i) => Number(-words[i])));
});
