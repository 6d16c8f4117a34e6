// Whatever a body reads from outside has its present value on every call.
import { afterEach, describe, expect, it, vi } from 'vitest';
import { explain, parallelFor } from '../dist';
import { factor, scale, setFactor, TABLE } from './fixtures/imports/scaling';
import * as scaling from './fixtures/imports/scaling';
import { agree, compiled, parallel } from './support/check';
import { DOUBLES, makeData } from './support/data';
import { runScript } from './support/script';

const N = 100;
const MODULE_CONSTANT = 0.25;

/** Calls one closure once for each value, which `use` is given through a captured `let`. */
function across<T>(values: readonly T[], use: (value: T, i: number) => unknown, check = parallel) {
  return check(({ parallelFor }) => {
    let [current, out] = [values[0], new Float64Array(0)];
    const body = (i: number) => (out[i] = use(current, i) as number);
    return values.map((value) => {
      [current, out] = [value, new Float64Array(N)];
      parallelFor(N, body);
      return out;
    });
  }).plans;
}

describe('nothing is stale when a capture changes', () => {
  const { a, ints, bytes, floats } = makeData(N);
  const times = (k: number) => (x: number) => x * k;

  it.each<[string, () => unknown[]]>([
    ['a factor', () => across(DOUBLES, (k, i) => i * k)],
    ['a divisor', () => across([4, 3, ...DOUBLES], (k, i) => ints[i] % k)],
    ['a stride', () => across([1, 2, 1, 3, 0, -1, 0.5, 2 ** 31, NaN, 1], (k, i) => a[i * k])],
    [
      'a trip count',
      () =>
        across([3, 4, 0, 2.5, 40, 200, -1, 3], (k, i) => {
          let sum = i;
          for (let j = 0; j < k; j++) sum += a[j];
          return sum;
        }),
    ],
    ['its type', () => across([1, true, null, undefined, 2.5, false], (k, i) => (k as number) + i)],
    ['a BigInt', () => across([3n, 2n ** 40n, -5n, 2n ** 63n, 2n ** 70n, 2n ** 71n], (k, i) => Number(k + BigInt(i)))],
    ['the type or length of an array', () => across([a, ints, bytes, floats, a.subarray(60), a], (v, i) => v[i])],
    ['a field', () => across([{ k: 1 }, { k: 2.5 }, Object.create({ k: 3 }), {}], (o, i) => o.k * i)],
    ['a helper', () => across([(x: number) => x + 1, (x: number) => x - 1, Math.sqrt, Math.abs], (f, i) => f(a[i]))],
    ['a closure of the same source', () => across([times(2), times(3), times(0.5)], (f, i) => f(i))],
    [
      'two closures at once',
      () => {
        const [f, g] = [times(2), times(3)];
        return across(
          [
            { f, g: f },
            { f, g },
            { f: g, g: f },
          ],
          (o, i) => o.f(i) - o.g(1),
        );
      },
    ],
  ])('%s', (_, run) => {
    expect(run().length).toBeGreaterThan(2);
  });

  it('into something that cannot be compiled, and back', () => {
    const plans = across([{ k: 1 }, new Proxy({ k: 2 }, {}), { k: 3 }], (o, i) => o.k + i, agree);
    expect(plans.map(({ engine }) => engine)).toEqual(['cpu', 'js', 'cpu']);
  });

  it('because its buffer is detached', () => {
    const { result } = parallel(({ parallelFor }) => {
      const [from, out] = [new Float64Array(N).fill(1), new Float64Array(N)];
      const body = (i: number) => (out[i] += from[i] ?? 10);
      parallelFor(N, body);
      structuredClone(from.buffer, { transfer: [from.buffer] });
      parallelFor(N, body);
      return out;
    });
    expect(new Set(result)).toEqual(new Set([11]));
  });

  it('in args', () => {
    const { plans } = parallel(({ parallelFor }) =>
      [a, ints, bytes.subarray(9)].map((from, k) => {
        const out = new Float64Array(N);
        parallelFor(N, (i, out, from, k) => (out[i] = from[i + k]), { args: [out, from, k] });
        return out;
      }),
    );
    expect(plans).toHaveLength(3);
  });
});

describe('built-ins', () => {
  afterEach(() => vi.unstubAllGlobals());

  it('are not assumed once replaced', () => {
    const { abs } = Math;
    const { result } = compiled(({ parallelFor }) => {
      const out = new Float64Array(N);
      const body = (i: number) => (out[i] = Math.abs(-i / 2));
      return [abs, (x: number) => x * 100, Math.floor, abs].map((replacement) => {
        vi.stubGlobal('Math', Object.create(Math, { abs: { value: replacement } }));
        parallelFor(N, body);
        vi.unstubAllGlobals();
        return out[3];
      });
    });
    expect(result).toEqual([1.5, -150, -2, 1.5]);
  });

  it('are not assumed once one of their properties is replaced', () => {
    const { clz32 } = Math;
    const out = new Int32Array(N);
    const run = () => parallelFor(N, (i) => (out[i] = Math.clz32(i)), { ensure: 'parallel' });
    run();
    expect(out[1]).toBe(31);
    try {
      Math.clz32 = (x) => x + 7;
      run();
    } finally {
      Math.clz32 = clz32;
    }
    expect(out[1]).toBe(8);
  });

  it("give way to an array's own length", () => {
    const short = Object.defineProperty(new Uint8Array(N), 'length', { value: 3 });
    expect(across([new Uint8Array(N), short], (v, i) => v.length + v[i])).toHaveLength(2);
  });
});

it('reads captures without running a getter', () => {
  let calls = 0;
  const source = {
    get value() {
      return Date.now() > 0 ? ++calls : 0;
    },
  };
  const out = new Int32Array(N);
  explain(() => parallelFor(N, (i) => (out[i] = source.value)));
  expect([calls, out[0]]).toEqual([N, 1]);
});

describe('imports stay live', () => {
  it('under vitest', () => {
    const { result } = parallel(({ parallelFor }) =>
      [2, 10].map((value) => {
        const out = new Float64Array(N);
        setFactor(value);
        parallelFor(N, (i) => (out[i] = scale(TABLE[i & 3]) + factor + scaling.factor + MODULE_CONSTANT));
        return out[1];
      }),
    );
    expect(result).toEqual([7.25, 35.25]);
  });

  it('in native ES modules', () => {
    const module = `export let factor; export const set = (x) => { factor = x; }; export default (x) => x * factor;`;
    const main = `
      import { parallelFor } from 'abreast';
      import scale, { factor, set } from './scaling.mjs';
      import * as scaling from './scaling.mjs';
      const out = new Float64Array(100);
      for (const value of [2, 10]) {
        set(value);
        parallelFor(100, (i) => { out[i] = scale(i) + factor + scaling.factor; }, { ensure: 'parallel' });
        console.log(out[99]);
      }`;
    expect(runScript(main, { name: 'main.mjs', files: { 'scaling.mjs': module } }).stdout).toBe('202\n1010');
  });
});

it('compiles a body with args where the permission model denies the inspector', () => {
  const permission = process.allowedNodeEnvironmentFlags.has('--permission') ? 'permission' : 'experimental-permission';
  const { stdout } = runScript(
    `const { explain, info, parallelFor } = require('abreast');
     const out = new Float64Array(100);
     const plans = explain(() => {
       parallelFor(100, (i, out, k, sqrt) => { out[i] = sqrt(i) * k; }, { args: [out, 2, Math.sqrt] });
       parallelFor(100, (i) => { out[i] += 1; });
     });
     console.log(JSON.stringify({ captures: info().captures, value: out[81], plans }));`,
    { flags: [`--${permission}`, '--allow-fs-read=*', '--allow-addons'] },
  );
  expect(JSON.parse(stdout)).toMatchObject({
    captures: false,
    value: 19,
    plans: [
      { engine: 'cpu', parallel: true },
      { engine: 'js', notes: [expect.stringMatching(/inspector.*`args`/)] },
    ],
  });
});
