// Objects, classes and functions from outside the loop, and those that it makes for its own use.
import { describe, expect, test } from 'vitest';
import { agree, compiled, errorOfLoop, ITEMS as n, parallel } from './support/check';

const ramp = (length = n) => Float64Array.from({ length }, (_, i) => Math.sin(i) * 100);

/** `make` gives a function of an item's number and a value. */
const mapping =
  (make) =>
  ({ parallelFor }) => {
    const [a, out, f] = [ramp(), new Float64Array(n), make()];
    parallelFor(n, (i) => {
      out[i] = f(a[i], i);
    });
    return out;
  };

class Vec3 {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }
  add(other) {
    return new Vec3(this.x + other.x, this.y + other.y, this.z + other.z);
  }
  scale(k) {
    return new Vec3(this.x * k, this.y * k, this.z * k);
  }
  get length() {
    return Math.sqrt(this.x ** 2 + this.y ** 2 + this.z ** 2);
  }
}

class Shape {
  static unit = 2;
  static #secret = 3;
  #tint;
  constructor(tint) {
    this.#tint = tint;
  }
  static scaled(x) {
    return x * this.unit * Shape.#secret;
  }
  get tint() {
    return this.#tint;
  }
  set tint(value) {
    this.#tint = value % 7;
  }
  #twice(x) {
    return 2 * x;
  }
  area(x) {
    return this.#twice(x) + this.#tint;
  }
}
class Circle extends Shape {
  radius = 2;
  area(x) {
    return super.area(x) * this.radius;
  }
}
class Square extends Shape {
  constructor(side) {
    super(side + 1);
    this.side = side;
  }
  area(x) {
    return this.side * x;
  }
}
class Ring extends Circle {}

describe.each([
  [
    'a property chain',
    () =>
      (
        (config) => (x) =>
          x * config.lens.focus.near
      )({ lens: { focus: { near: 0.5 } } }),
  ],
  [
    'a method',
    () =>
      (
        (v) => (x) =>
          v.scale(x).length
      )(new Vec3(1, 2, 3)),
  ],
  [
    'static and private members',
    () =>
      (
        (c) => (x) =>
          Shape.scaled(x) + c.area(x) + c.tint
      )(new Circle(4)),
  ],
  ['a local instance', () => (x, i) => new Square(i).area(x) + new Ring(i).area(x)],
  [
    'a setter',
    () => (x, i) => {
      const ring = new Ring(0);
      ring.tint = i;
      return ring.tint + x;
    },
  ],
  [
    'four classes at one site',
    () => {
      const all = Array.from({ length: 40 }, (_, k) => new [Shape, Circle, Square, Ring][k % 4](k));
      return (x, i) => all[i % 40].area(x) + +(all[i % 40] instanceof Circle);
    },
  ],
  [
    'an old-style prototype',
    () => {
      function Point(x) {
        this.x = x;
      }
      Point.prototype.twice = function () {
        return 2 * this.x;
      };
      return (x) => new Point(x).twice();
    },
  ],
  ['typeof', () => (x, i) => (typeof (i % 2 ? x : undefined) === 'number' ? 1 : typeof Vec3 === 'function' ? 2 : 3)],
  [
    'a closure factory',
    () => (x, i) =>
      (
        (k) => (y) =>
          y * k
      )(i)(x),
  ],
  ['a bound function', () => Vec3.prototype.scale.call.bind((x, i) => x + i, null)],
  [
    'call and apply',
    () => (x, i) => Math.max.apply(null, [x, i, 3]) + Vec3.prototype.scale.call({ x, y: 0, z: 0 }, 2).x,
  ],
  [
    'the `this` of an arrow',
    () =>
      new (class {
        k = 3;
        make() {
          return (x) => x * this.k;
        }
      })().make(),
  ],
  [
    'a recursion of fixed depth',
    () => {
      const octaves = (x, depth) => (depth === 0 ? 0 : Math.abs(x) + octaves(x * 2, depth - 1) / 2);
      return (x) => octaves(x, 5);
    },
  ],
  [
    'a tail recursion',
    () => {
      const gcd = (a, b) => (b === 0 ? a : gcd(b, a % b));
      return (_, i) => gcd(832040 * i, 1346269);
    },
  ],
  [
    'rows that a loop keeps from round to round',
    () => (x, i) => {
      let [older, old] = [new Float64Array(30), new Float64Array(30).fill(x)];
      for (let round = 0; round < i % 7; round++) {
        const row = old.map((value, k) => value / 2 + older[29 - k] + k);
        older = old;
        old = row;
      }
      return old[i % 30] - older[3];
    },
  ],
  [
    'a row that starts short and grows',
    () => (x, i) => {
      let last = [1];
      for (let round = 0; round < i % 25; round++) {
        const row = [1];
        for (let k = 1; k <= last.length; k++) row[k] = last[k - 1] + (last[k] ?? 0);
        last = row;
      }
      return last[last.length >> 1] + x;
    },
  ],
  [
    'several long arrays from one callback',
    () => (x, i) => {
      const rows = Array.from({ length: 3 }, (_, k) => new Float64Array(40).fill(k + x));
      return rows[0][i % 40] + rows[2][1];
    },
  ],
  [
    'a recursion that branches',
    () => {
      const fib = (k) => (k < 2 ? k : fib(k - 1) + fib(k - 2));
      return (_, i) => fib(i % 16);
    },
  ],
  [
    'a recursion over a tree',
    () => {
      const grow = (k) => (k > 200 ? null : { weight: k, left: grow(2 * k), right: grow(2 * k + 1) });
      const root = grow(1);
      const above = (node, x) => (node ? +(node.weight > x) + above(node.left, x) + above(node.right, x) : 0);
      return (x) => above(root, x);
    },
  ],
  [
    'a linked list',
    () => {
      let head = null;
      for (let k = 0; k < 50; k++) head = { k, next: head };
      return (x) => {
        let node = head;
        while (node.next && node.k > x) node = node.next;
        return node.k;
      };
    },
  ],
  [
    'holes',
    () =>
      (
        (list) => (x, i) =>
          (list[i % 50] ?? x) + +(i % 50 in list)
      )(Object.assign(Array(40), { 3: 1, 30: 2 })),
  ],
  [
    'nested arrays',
    () =>
      (
        (m) => (x, i) =>
          m[i % 3][i % 2] * x + m[i % 3].length
      )([[1, 2], [3, 4, 5], [6]]),
  ],
  [
    'destructuring and defaults',
    () => {
      const f = ({ x, y = 2, deep: { z } }, [p, , q = 7, ...rest], w = x) => x + y + z + p + q + w + rest.length;
      return (x, i) => f({ x, deep: { z: i } }, [1, 2, undefined, 4, 5]);
    },
  ],
  [
    'rest, spread and arguments',
    () => {
      function total() {
        let sum = 0;
        // eslint-disable-next-line prefer-rest-params
        for (let k = 0; k < arguments.length; k++) sum += arguments[k];
        return sum;
      }
      const pass = (...all) => total(...all, 1);
      return (x, i) => pass(x, i) + { ...{ a: x }, b: 1 }.a;
    },
  ],
  [
    'spreading an object from outside',
    () => {
      const defaults = { gain: 2, bias: 1 };
      return (x) => {
        const { gain, ...rest } = { ...defaults, bias: x };
        return gain + Object.assign({}, defaults, rest).bias;
      };
    },
  ],
  [
    'optional chains',
    () => {
      const all = Array.from({ length: 30 }, (_, k) => (k % 3 ? { at: k % 2 ? { x: k } : null } : undefined));
      return (x, i) => all[i % 31]?.at?.x ?? x;
    },
  ],
  [
    'for…of',
    () => {
      const points = Array.from({ length: 20 }, (_, k) => new Vec3(k, 1, 2));
      return (x) => {
        let sum = new Vec3(0, 0, 0);
        for (const point of points) if (point.x > x) sum = sum.add(point);
        return sum.length;
      };
    },
  ],
  [
    'for…in and Object.keys',
    () => {
      const weights = { r: 0.3, g: 0.6, b: 0.1 };
      return (x) => {
        const colour = { r: x, g: 1, b: 2 };
        let sum = Object.keys(colour).length;
        for (const key in weights) sum += weights[key] * colour[key];
        return sum;
      };
    },
  ],
  ['Object.is', () => (x, i) => +Object.is([0, -0, NaN, x, Vec3, 'x'][i % 6], [0, NaN, -0, x, Vec3][i % 5])],
  [
    'a test of a type',
    () => (x, i) => {
      let value = i % 3 ? [x, 1] : i % 2 ? { x } : x;
      if (Array.isArray(value)) value = value[0];
      if (typeof value !== 'number') value = value?.x;
      return value * 2;
    },
  ],
  [
    'try, catch and finally',
    () => (x, i) => {
      let result = 0;
      try {
        if (i % 3 === 0) throw new RangeError('thirds');
        if (i % 5 === 0) throw x;
        result = 1;
      } catch (error) {
        result = error instanceof RangeError ? 2 : error;
      } finally {
        result *= 3;
      }
      return result;
    },
  ],

  [
    'a frozen object',
    () =>
      (
        (o) => (x) =>
          x + o.k + o.list[1]
      )(Object.freeze({ k: 1, list: Object.freeze([1, 2]) })),
  ],
])('%s', (_, make) => {
  test('runs in parallel', () => void parallel(mapping(make)));
});

test('objects that do not escape leave only arithmetic, on lanes', () => {
  const { plan } = parallel(mapping(() => (x, i) => new Vec3(x, i, 1).add(new Vec3(1, x, 2).scale(3)).length));
  expect(plan.lanes).toBeGreaterThan(1);
  expect(plan.ir()).not.toMatch(/atomicrmw|scatter/);
});

describe('writes', () => {
  test('to the fields of objects in an array', () => {
    parallel(({ parallelFor }) => {
      const all = Array.from({ length: n }, (_, k) => ({ at: new Vec3(k, 0, 0), speed: k / 3, hit: false }));
      parallelFor(n, (i) => {
        const p = all[i];
        p.at.x += p.speed;
        p.hit = p.at.x > 300;
      });
      return all;
    });
  });

  test('to an object that is in an array twice keep the order', () => {
    const { plan } = compiled(({ parallelFor }) => {
      const few = Array.from({ length: 7 }, () => ({ x: 1 }));
      const all = Array.from({ length: n }, (_, k) => few[k % 7]);
      parallelFor(n, (i) => {
        all[i].x = all[i].x / 2 + i;
      });
      return few;
    });
    expect(plan.parallel).toBe(false);
  });

  test('to nested plain arrays', () => {
    parallel(({ parallelFor }) => {
      const grid = Array.from({ length: 40 }, (_, y) => Array.from({ length: 50 }, (_, x) => x * y));
      parallelFor([40, 50], (y, x) => {
        grid[y][x] = grid[y][x] / 3 + 1;
      });
      return grid;
    });
  });

  test('to some of an empty array leave holes', () => {
    parallel(({ parallelFor }) => {
      const out = [];
      parallelFor(n, (i) => {
        if (i % 3 === 1) out[i] = i % 2 ? 'odd' : i;
      });
      return out;
    });
  });

  test('by push keep the order', () => {
    compiled(({ parallelFor }) => {
      const out = [5];
      parallelFor(n, (i) => {
        if (i % 3) out.push(i);
      });
      return out;
    });
  });

  test('to hoisted temporaries and scratch objects are private to each item', () => {
    parallel(({ parallelFor }) => {
      const [a, out, scratch, buffer] = [ramp(), new Float64Array(n), new Vec3(0, 0, 0), new Float32Array(40)];
      let k, sum;
      parallelFor(n, (i) => {
        [scratch.x, scratch.y] = [a[i], i];
        for (k = 0; k < 40; k++) buffer[k] = scratch.length + k;
        for (k = sum = 0; k < 40; k++) sum += buffer[39 - k] * k;
        out[i] = sum;
      });
      return { out, scratch, buffer, k, sum };
    });
  });

  test('to a cursor keep the order', () => {
    compiled(({ parallelFor }) => {
      const kept = new Int32Array(n);
      let cursor = 0;
      parallelFor(n, (i) => {
        if (i % 3) kept[cursor++] = i;
      });
      return { kept, cursor };
    });
  });

  test('to a frozen object throw as in V8', () => {
    const { result } = agree(({ parallelFor }) => {
      const all = Array.from({ length: n }, (_, k) => (k === 500 ? Object.freeze({ x: 0 }) : { x: 0 }));
      return errorOfLoop(() => parallelFor(n, (i) => void (all[i].x = i)));
    });
    expect(result).toBeInstanceOf(TypeError);
  });
});

test('proxies and accessors with effects see every access, in order', () => {
  agree(({ parallelFor }) => {
    const [seen, out] = [[], new Float64Array(n)];
    const proxy = new Proxy({}, { get: (_, key) => seen.push(key) });
    const counter = {
      count: 0,
      get next() {
        return (this.count = (this.count * 3 + 1) % 1001);
      },
    };
    parallelFor(n, (i) => void (out[i] = proxy[i]));
    parallelFor(n, (i) => void (out[i] += counter.next));
    return { seen, out };
  });
});

test('a cold branch that cannot be compiled does not hold the kernel back', () => {
  const make = () => (x) => {
    if (x > 1000) throw new Error(`${x.toFixed(2)} is too large`);
    return x + 1;
  };
  parallel(mapping(make));
  const rounding = compiled(mapping(() => (x) => (x > 99.99 ? parseFloat(x.toFixed(1)) : x))).plan;
  const unknown = compiled(mapping(() => (x) => (x > 99.99 ? JSON.stringify({ x }).length : x))).plan;
  expect([rounding.parallel, rounding.bailed, unknown.parallel]).toEqual([
    true,
    ramp().filter((x) => x > 99.99).length,
    false,
  ]);
});

test('a refusal for what an array held does not outlast that data', () => {
  const engineFor = (rows) =>
    agree(({ parallelFor }) => {
      const out = new Float64Array(rows.length);
      parallelFor(rows.length, (i) => void (out[i] = rows[i][0] & 255));
      return out;
    }).plan.engine;
  const [texts, lists] = [(i) => `row ${i}`, (i) => [i]].map((row) => Array.from({ length: 99 }, (_, i) => row(i)));
  expect([engineFor(texts), engineFor(lists)]).toEqual(['js', 'cpu']);
});

test('hoisted counters of nested loops are private to each item', () => {
  parallel(({ parallelFor }) => {
    const [mask, out] = [[[1, 2], [3]], new Float64Array(n)];
    let row, column;
    parallelFor(n, (i) => {
      for (row = 0; row < mask.length; row++)
        for (column = 0; column < mask[row].length; column++) out[i] += mask[row][column] * i;
    });
    return { out, row, column };
  });
});
