// Ways of writing that numeric packages on npm rely on.
import { describe, expect, it } from 'vitest';
import { agree, ITEMS, over, parallel, type Kernel } from './support/check';
import { DOUBLES, makeData, type Data } from './support/data';

/** Compares what each item returns, of whatever type. */
const returning = (make: (data: Data) => (i: number) => unknown) =>
  parallel(({ parallelFor }) => {
    const [results, compute] = [new Array(ITEMS).fill(null), make(makeData(ITEMS))];
    parallelFor(ITEMS, (i) => (results[i] = compute(i)));
    return results;
  });

const staysInV8 = (kernel: Kernel) => expect(agree(over(kernel)).plan.engine).toBe('js');

describe('functions', () => {
  it('lets a function expression call itself by its own name', () => {
    returning(() => {
      // Made from text, as the test runner would rename the function that hides the other `f`.
      const captured = new Function('const f = () => -1; return function f(n) { return n < 2 ? 1 : n * f(n - 1); }')();
      return (i) => {
        const local = function sum(n: number): number {
          return n < 1 ? 0 : n + sum(n - 1);
        };
        return captured(i % 20) + local(3);
      };
    });
  });

  it('keeps the properties of a function made in the loop', () => {
    returning(({ a }) => (i) => {
      const scale: { (x: number): number; total?: number; isRising?: boolean } = (x) => x * a[i];
      scale.total = 0;
      if (a[i] > 0) scale.isRising = true;
      for (let k = 0; k < i % 5; k++) scale.total += scale(k);
      return [scale.total, scale.isRising, 'isRising' in scale];
    });
  });

  it('reads the captures of a function that holds a proxy, and runs no trap', () => {
    const { result } = parallel(({ parallelFor }) => {
      const { a, out } = makeData(ITEMS);
      const traps: unknown[] = [];
      const palette = new Proxy({}, new Proxy({}, { get: (_, trap) => void traps.push(trap) }));
      const at = Object.assign((i: number) => a[i], { palette });
      parallelFor(ITEMS, (i) => (out[i] = at(i)));
      return { out, traps };
    });
    expect(result.traps).toEqual([]);
  });

  it('reads from `arguments` beside a parameter that is assigned, but not that one', () => {
    const other = new Function('x', 'x *= 2; return x + arguments[1]');
    const same = new Function('x', 'var x = 2; return arguments[0]');
    returning(
      ({ a }) =>
        (i) =>
          other(a[i], i),
    );
    staysInV8(
      ({ out }) =>
        (i) =>
          (out[i] = same(i)),
    );
  });
});

describe('objects', () => {
  it('calls a constructor that adds its own `new`', () => {
    const Point = new Function('return function F(x) { if (!(this instanceof F)) return new F(x); this.x = x; }')();
    returning(
      ({ a }) =>
        (i) =>
          Point(a[i]),
    );
    const isGlobal = new Function('return this instanceof Object');
    staysInV8(
      ({ out }) =>
        (i) =>
          (out[i] = isGlobal()),
    );
  });

  it('tells own properties from inherited ones', () => {
    returning(({ a }) => {
      const { hasOwnProperty } = Object.prototype;
      const heir = Object.assign(Object.create({ inherited: 1 }), { own: 2 });
      const rows = Array.from(a, (x) => (x > 0 ? { x: undefined } : { y: x }));
      return (i) => [
        hasOwnProperty.call(heir, 'inherited'),
        hasOwnProperty.call(heir, 'own'),
        Object.hasOwn(rows[i], 'x'),
        Object.hasOwn(i & 1 ? { x: 1 } : {}, 'x'),
        Object.hasOwn({}, 'toString'),
        Object.hasOwn(a, i + 1),
        Object.getPrototypeOf([]) === Array.prototype,
      ];
    });
  });

  it('names classes with Object.prototype.toString', () => {
    const classOf = (value: unknown) => Object.prototype.toString.call(value);
    returning(
      ({ a }) =>
        (i) =>
          [a[i + 1], null, [], {}, 'text', i > 3, 1n, classOf, Math].map(classOf),
    );
    const boxed = Object.setPrototypeOf(Object(1), Object.prototype);
    staysInV8(
      ({ out }) =>
        (i) =>
          (out[i] = classOf(boxed).length),
    );
  });

  it('computes with valueOf, unless Symbol.toPrimitive overrides it', () => {
    class Sum {
      constructor(readonly half: number) {}
      valueOf() {
        return 2 * this.half;
      }
    }
    const three = new Sum(1.5);
    returning(
      ({ a }) =>
        (i) =>
          +new Sum(a[i]) * -three,
    );
    const overridden = Object.assign(new Sum(1), { [Symbol.toPrimitive]: () => 7 });
    staysInV8(
      ({ out }) =>
        (i) =>
          (out[i] = +overridden),
    );
  });

  it('reads the time values of dates', () => {
    const [epoch, times] = [new Date(5e11), Float64Array.of(...DOUBLES, 8.64e15, 8.64e15 + 1)];
    returning(() => (i) => [new Date(epoch).valueOf() + epoch.getTime(), new Date(times[i % times.length]).getTime()]);
  });
});

describe('arrays', () => {
  it('takes floats apart through the views of one scratch buffer', () => {
    parallel(({ parallelFor }) => {
      const { a, b, out } = makeData(ITEMS);
      const double = new Float64Array(1);
      const [words, single] = [new Uint32Array(double.buffer), new Float32Array(double.buffer, 4)];
      const [LOW, HIGH] = [0, 1];
      parallelFor(ITEMS, (i) => {
        double[0] = a[i];
        words[LOW] = i;
        out[i] = double[0] + words[HIGH];
        if (b[i] > 0) single[0] = b[i];
        b[i] = words[HIGH];
      });
      return [out, b, words];
    });
  });

  it('follows a captured index into a tiny array as it changes', () => {
    parallel(({ parallelFor }) => {
      const { out } = makeData(ITEMS);
      const pair = Float64Array.of(3, 5);
      for (const k of [0, 1, 2, 0.5, -0]) parallelFor(ITEMS, (i) => (out[i] += pair[k] ?? 100));
      return out;
    });
  });

  it('spreads arrays whose lengths vary', () => {
    returning(({ a }) => {
      const rows = Array.from(a, (x, i) => Array.from({ length: i % 5 }, (_, k) => k * x));
      return (i) => [i, ...rows[i], ...(i & 1 ? [1] : [2, 3]), 7];
    });
  });

  it('keeps a named property on an array made in the loop', () => {
    returning(({ a }) => (i) => {
      const channels: number[] & { isClipped?: boolean } = [a[i], 2];
      if (a[i] > 1) channels.isClipped = true;
      return [channels.push(3), channels.isClipped];
    });
  });
});

describe('strings', () => {
  it('names a property with a constant that is put in lower case', () => {
    const [factors, unit] = [{ km: 1000 } as Record<string, number>, ' KM'];
    returning(
      ({ a }) =>
        (i) =>
          a[i] * factors[unit.trim().toLowerCase()] + parseFloat('1.5px'),
    );
  });

  it('parses numbers, and leaves to V8 only the integers of those with an exponent', () => {
    const values = Float64Array.of(...DOUBLES, 1e-6, 9e-7, 1e21, 9.99e20) as unknown as string[];
    returning(() => (i) => parseFloat(values[i % values.length]));
    const { plan } = agree(
      over(
        ({ out }) =>
          (i) =>
            (out[i] = parseInt(values[i], 10)),
        values.length,
      ),
      { ensure: 'parallel' },
    );
    expect(plan.bailed).toBe([...values].filter((value) => /e|Infinity/.test(String(value))).length);
  });
});
