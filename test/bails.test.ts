// Items that compiled code hands to V8: the error is the plain loop's, and nothing happens twice.
import { describe, expect, it } from 'vitest';
import { parallelFor } from '../dist';
import { compiled, errorOfLoop, over, thrownBy, type Kernel } from './support/check';
import { makeData, type Data } from './support/data';
import { runScript } from './support/script';

const N = 3000;
const FIRST = 1234;

/** Items for which `bad` is set throw. Only what they and the earlier items own is compared: later ones may have run. */
function throwing(kernel: (data: Data, bad: Uint8Array) => (i: number) => unknown, threads: number) {
  return compiled(
    ({ parallelFor }) => {
      const [data, bad] = [makeData(N), new Uint8Array(N)];
      for (const i of [FIRST, FIRST + 1, FIRST + 40, N - 1]) bad[i] = 1;
      const error = errorOfLoop(() => parallelFor(N, kernel(data, bad)));
      const { a, ints, longs, out, pixels } = data;
      const done = [a, ints, longs, out].map((array) => array.subarray(0, FIRST + 1));
      return { error, done, pixels: pixels.subarray(0, 4 * FIRST + 4) };
    },
    { threads },
  );
}

describe.each([1, 4])('on %i threads, the lowest item throws its own error', (threads) => {
  it.each<[string, RegExp, Parameters<typeof throwing>[0]]>([
    [
      'before any store',
      /^Error: item 1234$/,
      ({ out }, bad) =>
        (i) => {
          if (bad[i]) throw new Error(`item ${i}`);
          out[i] = i;
        },
    ],
    [
      'that is no Error',
      /^1234$/,
      ({ out }, bad) =>
        (i) => {
          out[i] = i;
          if (bad[i]) throw i;
        },
    ],
    [
      'after stores in place',
      /^TypeError: -?\d/,
      ({ a, ints }, bad) =>
        (i) => {
          a[i] += 1;
          ints[i] ^= 0x55;
          a[i] *= 3;
          if (bad[i]) throw new TypeError(`${a[i]}`);
          a[i] -= 7;
        },
    ],
    [
      'after a store under a condition',
      /^Error: late/,
      ({ a }, bad) =>
        (i) => {
          if (i % 3 !== 0) a[i]++;
          if (bad[i]) throw new Error('late');
        },
    ],
    [
      'after it overwrites its own reason',
      /^Error: was 1/,
      (_, bad) => (i) => {
        const was = bad[i];
        bad[i] = 0;
        if (was) throw new Error('was ' + was);
      },
    ],
    [
      'amid clamped stores in a loop',
      /^Error: channel 2/,
      ({ pixels }, bad) =>
        (i) => {
          for (let c = 0; c < 4; c++) {
            pixels[4 * i + c] += 100;
            if (bad[i] && c === 2) throw new Error(`channel ${c}`);
          }
        },
    ],
    [
      'after thousands of stores in a loop',
      /^Error: round/,
      ({ a }, bad) =>
        (i) => {
          for (let k = 0; k < (i % 617 === 0 ? 200_000 : 3); k++) {
            a[i] += 0.1;
            if (bad[i] && k === 199_990) throw new Error('round');
          }
        },
    ],
    [
      'from a helper',
      /^RangeError: no/,
      ({ a }, bad) => {
        const checked = (x: number, flag: number) => {
          if (flag) throw new RangeError('no');
          return x;
        };
        return (i) => (a[i] = checked(++a[i], bad[i]) * 2);
      },
    ],
    [
      'from a division',
      /^RangeError: Division by zero/,
      ({ longs }, bad) =>
        (i) => {
          longs[i] += 5n;
          longs[i] /= bad[i] ? 0n : 3n;
        },
    ],
    [
      'from a conversion',
      /^RangeError: .*1234.5/,
      ({ longs }, bad) =>
        (i) =>
          (longs[i] += BigInt(i + bad[i] / 2)),
    ],
    [
      'from a BigInt read out of range',
      /^TypeError: Cannot mix/,
      ({ longs }) => {
        const short = new BigInt64Array(FIRST).fill(3n);
        return (i) => (longs[i] = ++longs[i] * short[i]);
      },
    ],
    [
      'from a null array',
      /^TypeError: Cannot read properties of null/,
      ({ a, b }, bad) =>
        (i) => {
          a[i]++;
          a[i] += (bad[i] ? null : b)![i];
        },
    ],
  ])('%s', (_, message, kernel) => {
    const { result, plan } = throwing(kernel, threads);
    expect(String(result.error)).toMatch(message);
    expect(plan.parallel).toBe(true);
    expect(plan.bailed).toBeGreaterThan(0);
  });
});

it("keeps the class of the user's error, and the user's frames", () => {
  class Refusal extends Error {}
  const a = new Float64Array(N);
  function refusing(i: number) {
    if (++a[i] + i > FIRST) throw new Refusal(`item ${i}`);
  }
  const error = thrownBy(() => parallelFor(N, refusing, { ensure: 'native' })) as Error;
  expect(error).toBeInstanceOf(Refusal);
  expect(error.stack).toMatch(/item 1234\n\s+at refusing .*bails\.test\.ts/);
  expect(new Set(a.subarray(0, FIRST + 1))).toEqual(new Set([1]));
});

it('runs no later item of a loop that is in order', () => {
  const { result, plan } = compiled(({ parallelFor }) => {
    const { a } = makeData(N);
    const body = (i: number) => {
      for (let k = 0; k < 2; k++) a[i + k] += a[i] / 4;
      if (i === FIRST) throw new Error(`${a[i]}`);
    };
    return { error: errorOfLoop(() => parallelFor(N, body)), a };
  });
  expect(result.error).toBeInstanceOf(Error);
  expect(plan).toMatchObject({ parallel: false, bailed: 1 });
});

it('takes the lowest item of two dimensions in row-major order', () => {
  const { result } = compiled(({ parallelFor }) => {
    const a = new Int32Array(50 * 60);
    const body = (y: number, x: number) => {
      a[y * 60 + x]++;
      if (y >= 20 && x + y >= 70) throw new Error(`${y}, ${x}`);
    };
    return { error: errorOfLoop(() => parallelFor([50, 60], body)), done: a.subarray(0, 20 * 60 + 51) };
  });
  expect(result.error).toEqual(new Error('20, 50'));
});

const SPIN = 'while (x < 100) x += steps[i];';
const CHECK = 'if (i === at) throw new Error(`${i}`);';

it.each([
  ['before', `${CHECK} ${SPIN}`],
  ['after', `${SPIN} ${CHECK}`],
])('does not wait for an endless item above one that throws %s its own loop', (_, statements) => {
  // In a process of its own, since no test timeout can stop native code.
  const { stdout } = runScript(`
    const { parallelFor } = require('abreast');
    const out = new Float64Array(5000);
    for (const threads of [1, 4]) for (const at of [0, 5, 2600]) {
      const steps = out.map((_, i) => (i > at ? 0 : 1));
      try {
        parallelFor(out.length, (i) => {
          let x = 0;
          ${statements}
          out[i] = x;
        }, { threads, ensure: 'parallel' });
      } catch (error) {
        console.log(error.message);
      }
    }`);
  expect(stdout.split('\n')).toEqual(['0', '5', '2600', '0', '5', '2600']);
});

describe('a BigInt too wide for compiled code goes to V8, and the loop goes on', () => {
  it.each<[string, boolean, Kernel]>([
    [
      'in a shift',
      true,
      ({ longs, ints }) =>
        (i) => {
          const by = i % 100 === 7 ? 900n : 5n;
          ints[i]++;
          longs[i] = ((longs[i] + 1n) << by) >> (by - 1n);
        },
    ],
    [
      'in a loop',
      true,
      ({ longs, ints }) =>
        (i) => {
          let product = 1n;
          for (let k = 0; k < (i % 100 === 7 ? 300 : 9); k++) {
            product *= 3n;
            ints[i] += k;
          }
          longs[i] += product % 1000003n;
        },
    ],
    [
      'in order',
      false,
      ({ longs }) =>
        (i) => {
          const by = i % 100 === 7 ? 900n : 5n;
          longs[i] += longs[i === 0 ? 0 : i - 1];
          longs[i] = (longs[i] << by) >> (by + 1n);
        },
    ],
  ])('%s', (_, isParallel, kernel) => {
    const { plan } = compiled(over(kernel), { threads: 4 });
    expect(plan.parallel).toBe(isParallel);
    expect(plan.bailed).toBeGreaterThan(0);
    expect(plan.bailed).toBeLessThanOrEqual(10);
  });

  it('over a range of many millions', () => {
    const counts = new Uint8Array(2 ** 23 + 100);
    const body = (i: number) => {
      counts[i]++;
      if (i % 2 ** 22 === 50) counts[i] += Number((1n << BigInt(900 + counts[i])) >> 1000n);
    };
    parallelFor(counts.length, body, { ensure: 'parallel' });
    expect(Buffer.alloc(counts.length, 1).equals(counts)).toBe(true);
  });
});
