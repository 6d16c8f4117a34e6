// Corners of objects, aliasing and recursion in which a compiled loop can easily differ from the plain one.
import { describe, expect, test } from 'vitest';
import { configure, info } from '../dist';
import type { Api } from '../dist/testing';
import { agree, compiled, errorOfLoop, parallel } from './support/check';

type Body = (i: number) => void;
type Fields = Record<string, number>;
type Link = { value: number; next?: Link };
type Tree = { point: number[]; axis: number; left: Tree; right: Tree } | null;
type Found = { distance: number; point: number[] | null };

const n = 203;
const listOf = <T>(make: (i: number) => T, length = n) => Array.from({ length }, (_, i) => make(i));

/** `make` is given `out`, and gives the body. */
const filling =
  (make: (out: Float64Array) => Body) =>
  ({ parallelFor }: Api) => {
    const out = new Float64Array(n);
    parallelFor(n, make(out));
    return out;
  };

describe('keys that a loop adds to the objects of an array', () => {
  /** `make` is given the objects, and gives the body. */
  const adding =
    (make: (objects: Fields[]) => Body) =>
    ({ parallelFor }: Api) => {
      const objects = listOf(() => ({}), n + 1);
      parallelFor(n, make(objects));
      return objects.map((object) => Object.keys(object).join());
    };

  test('come in the order of the writes, not of the reads', () => {
    const { result } = compiled(
      adding((objects) => (i) => {
        const object = objects[i];
        if (object.q !== undefined) return;
        object.p = 1;
        object.q = 2;
      }),
    );
    expect(result[0]).toBe('p,q');
  });

  test('are added in parallel when their order is fixed', () => {
    const { result } = parallel(
      adding((objects) => (i) => {
        objects[i].p = 1;
        if (i % 2) objects[i].q = 2;
      }),
    );
    expect(result.slice(0, 2)).toEqual(['p', 'p,q']);
  });

  test("keep each item's own order", () => {
    const { result } = agree(
      adding((objects) => (i) => {
        if (i % 2) objects[i].p = 1;
        objects[i].q = 2;
        objects[i].p = 3;
      }),
    );
    expect(result.slice(0, 2)).toEqual(['q,p', 'p,q']);
  });

  test('keep the order of the items that add them', () => {
    const { result } = agree(
      adding((objects) => (i) => {
        objects[i].p = 1;
        objects[i + 1].q = 2;
      }),
    );
    expect(result[1]).toBe('q,p');
  });

  test('keep their order across two arrays of the same objects', () => {
    const { result } = agree(
      adding((objects) => {
        const twins = [...objects];
        return (i) => {
          if (i % 2) twins[i].q = 1;
          objects[i].p = 2;
          twins[i].q = 3;
        };
      }),
    );
    expect(result.slice(0, 2)).toEqual(['p,q', 'q,p']);
  });
});

describe('a write is seen through another name', () => {
  test.each(['length', '0'])('for a field called %s', (key) => {
    const { result } = agree(
      filling((out) => {
        const objects = listOf((i) => ({ [key]: i }));
        const chosen = objects[5];
        return (i) => {
          objects[i][key] = -1;
          out[i] = chosen[key];
        };
      }),
    );
    expect([result[4], result[5]]).toEqual([5, -1]);
  });

  test('by an object that inherits from the array', () => {
    const { result } = agree(
      filling((out) => {
        const array = listOf(() => -1);
        const heir = Object.create(array);
        return (i) => {
          array[i] = i;
          out[i] = heir[3];
        };
      }),
    );
    expect([result[2], result[3]]).toEqual([-1, 3]);
  });

  test.each(['x = i; out[i] = all[0]', 'all[0] = i; out[i] = x'])('in sloppy mode, by `arguments`: %s', (body) => {
    const make = new Function('x', 'out', `const all = arguments; return (i) => { ${body} };`);
    expect(agree(filling((out) => make(-1, out))).result[9]).toBe(9);
  });

  test('by an array that the item has stored, when it is made through a subarray', () => {
    const { result } = agree(({ parallelFor }) => {
      const made = listOf<Float64Array | null>(() => null, 2 * n);
      parallelFor(n, (i) => {
        const array = new Float64Array(20);
        made[2 * i] = array;
        array.subarray(1)[0] = i;
      });
      return made;
    });
    expect(result[18]![1]).toBe(9);
  });
});

test('each round of a short `map` makes an array of its own', () => {
  const multiples = (m: number) => {
    const list = [];
    for (let k = 0; k < m; k++) list.push(k * m);
    return list;
  };
  const { result } = parallel(
    filling((out) => (i) => {
      const lists = [2, 3].map((m) => multiples(m + (i % 3)));
      out[i] = lists[0][1] + 100 * lists[1][1];
    }),
  );
  expect(result[0]).toBe(302);
});

test('items replace a field of their own objects with a new object, in parallel', () => {
  const { result } = parallel(({ parallelFor }) => {
    const bodies = listOf((x) => ({ at: { x }, speed: 2 }));
    parallelFor(n, (i) => {
      const body = bodies[i];
      body.at = { x: body.at.x + body.speed };
    });
    return bodies;
  });
  expect(result[9].at).toEqual({ x: 11 });
});

describe('an object of an array is compared with a captured one', () => {
  test('that ends a list', () => {
    const { result } = parallel(
      filling((out) => {
        const end = { value: 100 };
        const listTo = (value: number): Link => (value === 0 ? end : { value, next: listTo(value - 1) });
        const lists = listOf((i) => listTo(i % 6));
        return (i) => {
          for (let link = lists[i]; link !== end; link = link.next!) out[i] += link.value;
        };
      }),
    );
    expect(result[4]).toBe(10);
  });

  test('that changes between calls', () => {
    const { result } = parallel(({ parallelFor }) => {
      const objects = listOf((x) => ({ x }));
      return [objects[7], objects[9], { x: 9 }].map((chosen) => {
        const out = new Uint8Array(n);
        parallelFor(n, (i) => {
          out[i] = objects[i] === chosen ? 1 : 0;
        });
        return out.indexOf(1);
      });
    });
    expect(result).toEqual([7, 9, -1]);
  });
});

test('a recursive search of a k-d tree runs in parallel', () => {
  function treeOf(points: number[][], axis: number): Tree {
    if (points.length === 0) return null;
    points.sort((a, b) => a[axis] - b[axis]);
    const middle = points.length >> 1;
    const [left, right] = [points.slice(0, middle), points.slice(middle + 1)].map((half) => treeOf(half, 1 - axis));
    return { point: points[middle], axis, left, right };
  }
  function nearest(node: Tree, to: number[], best: Found): Found {
    if (!node) return best;
    const distance = (node.point[0] - to[0]) ** 2 + (node.point[1] - to[1]) ** 2;
    if (distance < best.distance) best = { distance, point: node.point };
    const gap = to[node.axis] - node.point[node.axis];
    const [near, far] = gap < 0 ? [node.left, node.right] : [node.right, node.left];
    best = nearest(near, to, best);
    return gap * gap < best.distance ? nearest(far, to, best) : best;
  }
  const pointOf = (i: number) => [(i * 37) % 101, (i * 53) % 97];
  const tree = treeOf(listOf(pointOf), 0);
  const { result } = parallel(
    filling((out) => (i) => {
      const [x, y] = pointOf(i);
      out[i] = nearest(tree, [x + 0.25, y], { distance: Infinity, point: null }).distance;
    }),
  );
  expect(new Set(result)).toEqual(new Set([0.0625]));
});

describe('the keys of a local object', () => {
  test('do not include one that `for…in` adds on its way', () => {
    const { result } = parallel(
      filling((out) => (i) => {
        const object: Fields = { a: 1 };
        if (i % 2) object.b = 2;
        for (const key in object) {
          object.b = 5;
          out[i] += object[key];
        }
      }),
    );
    expect([result[0], result[1]]).toEqual([1, 6]);
  });

  test('are in the order in which earlier rounds of a loop added them', () => {
    const { result } = agree(
      filling((out) => (i) => {
        const object: Fields = {};
        for (let round = 0; round < 3; round++) {
          out[i] = Object.values(object)[0];
          if ((i + round) % 2) object.b = 1;
          else object.c = 2;
        }
      }),
    );
    expect([result[0], result[1]]).toEqual([2, 1]);
  });
});

test.each([
  [-1, 2],
  [-1, n],
  [-2, 2],
  [0.5, n],
  [NaN, n],
])('a read finds the property %d of a plain array of length %d', (key, length) => {
  const { result } = agree(
    filling((out) => {
      const array = Object.assign(Array(length).fill(1), { [key]: 7 });
      return (i) => {
        out[i] = array[i === 9 ? key : i % 2];
      };
    }),
  );
  expect([result[8], result[9]]).toEqual([1, 7]);
});

test.each(['an item', 'a round'])('%s that shifts four elements up sees what the one before it wrote', (unit) => {
  compiled(({ parallelFor }) => {
    const a = Int32Array.from({ length: 4 * n + 8 }, (_, k) => k);
    const shift = (i: number) => void a.copyWithin(4 * i + 1, 4 * i, 4 * i + 4);
    const shiftAll = () => {
      for (let k = 0; k < n; k++) shift(k);
    };
    if (unit === 'an item') parallelFor(n, shift);
    else parallelFor(1, shiftAll);
    return a;
  });
});

test('a mixin that is applied twice has two private fields', () => {
  agree(({ parallelFor }) => {
    const counting = (Base, step) =>
      class extends Base {
        #count = 0;
        tick() {
          return (super.tick?.() ?? 0) + (this.#count += step);
        }
      };
    const Twice = counting(counting(class {}, 1), 100);
    const [all, out] = [Array.from({ length: n }, () => new Twice()), new Float64Array(n)];
    parallelFor(n, (i) => void (out[i] = all[i].tick() + all[i].tick()));
    return out;
  });
});

test('a plain array that is written far past its end stays sparse', () => {
  const start = 2 ** 31 - 20;
  const { result } = agree(({ parallelFor }) => {
    const array = [1, 2];
    parallelFor({ start, end: start + 7 }, (i) => void (array[i] = i));
    return Object.entries(array);
  });
  expect(result).toHaveLength(9);
});

describe('an item that throws shows what it read before its own store', () => {
  type Holders = { out: Float64Array; made: unknown[]; state: { last: number }; one: Float64Array };
  test.each<[string, (holders: Holders) => Body]>([
    [
      'in its element',
      ({ out, made }) =>
        (i) => {
          if (i > 1) return;
          made[i] = { old: out[i] };
          out[i] = -1;
          if (i === 1) throw new Error('stop');
          made[i] = 0;
        },
    ],
    [
      'in a field',
      ({ out, state }) =>
        (i) => {
          if (i > 1) return;
          state.last = out[i];
          out[i] = -1;
          if (i === 1) throw new Error('stop');
          state.last = 0;
        },
    ],
    [
      'in a scratch array',
      ({ out, one }) =>
        (i) => {
          if (i > 1) return;
          one[0] = out[i];
          out[i] = -1;
          if (i === 1) throw new Error('stop');
          one[0] = 0;
        },
    ],
  ])('%s', (_, make) => {
    const { result } = compiled(({ parallelFor }) => {
      const [made, state, one] = [listOf(() => 0), { last: 0 }, new Float64Array(1)];
      const body = make({ out: new Float64Array(n).fill(7), made, state, one });
      expect(() => parallelFor(n, body)).toThrow('stop');
      return JSON.stringify([made[1], state, one[0]]);
    });
    expect(result).toContain('7');
  });
});

test('a sign times a large constant keeps all its bits', () => {
  const { result } = compiled(({ parallelFor }) => {
    const [bytes, out] = [new Uint8Array(n).fill(3), new BigInt64Array(n + 1)];
    parallelFor(n, (i) => (out[i] = BigInt(Math.sign(bytes[i]) * 4294967295) + out[i + 1]));
    return out;
  });
  expect(result[0]).toBe(4294967295n);
});

test('picks between two constants by a comparison with NaN', () => {
  const { result } = compiled(({ parallelFor }) => {
    const [values, out] = [new Float64Array(1), new Int32Array(1)];
    const nothing = () => NaN;
    parallelFor(1, (i) => (out[i] = Math.fround(1 + (nothing() !== values[i] ? 1 : 255))));
    return out;
  });
  expect(result[0]).toBe(2);
});

test.each(info().simdLevels)('compiles a histogram whose bin is a comparison of doubles, on %s', (simd) => {
  configure({ simd });
  try {
    const { result } = compiled(({ parallelFor }) => {
      const [bins, out] = [new Int32Array(16), new Int32Array(200)];
      parallelFor(200, (i) => {
        bins[+(1 / i < 0) & 15] += i;
        out[i] = i;
      });
      return bins;
    });
    expect(result[0]).toBe(19900);
  } finally {
    configure({ simd: info().simdLevels[0] });
  }
});

test.each([
  ['cannot be written', { value: 1, writable: false }],
  ['cannot be written, and is undefined', { value: undefined, writable: false }],
  ['has only a setter', { set() {} }],
  ['has a getter', { get: () => 1, set() {} }],
])('a plain array with an element that %s is left to V8', (_, descriptor) => {
  const { plan } = agree(({ parallelFor }) => {
    const out = Object.defineProperty(new Array(100).fill(0), 40, { ...descriptor, configurable: true });
    try {
      parallelFor(100, (i) => (out[i] = i / 2));
    } catch (error) {
      return [String(error), ...out.slice(0, 41)];
    }
    return [...out];
  });
  expect(plan.engine).toBe('js');
});

test('a view that was out of bounds at one call has its own elements at the next', () => {
  const { result } = compiled(({ parallelFor }) => {
    const buffer = new ArrayBuffer(400, { maxByteLength: 400 });
    const view = new Int32Array(buffer, 200, 50);
    for (const bytes of [0, 400, 100, 400]) {
      buffer.resize(bytes);
      parallelFor(50, (i) => (view[i] = bytes + i));
    }
    return new Int32Array(buffer);
  });
  expect([result[0], result[50]]).toEqual([0, 400]);
});

describe('a DataView that items share', () => {
  const picks = Int32Array.from({ length: 500 }, (_, i) => (i * 7) % 16);
  test.each<[string, (view: DataView) => Body]>([
    ['holds a histogram', (view) => (i) => view.setUint8(picks[i] & 15, view.getUint8(picks[i] & 15) + 1)],
    ['holds a counter', (view) => (i) => view.setUint8(3, view.getUint8(3) + picks[i])],
    ['holds the last value', (view) => (i) => void (picks[i] > 9 && view.setFloat64(4, i))],
  ])('%s', (_, bodyFor) => {
    const { result } = parallel(({ parallelFor }) => {
      const bytes = new Uint8Array(32);
      parallelFor(500, bodyFor(new DataView(bytes.buffer, 8)));
      return bytes;
    });
    expect(result.some(Boolean)).toBe(true);
  });

  test('gives starts of rows that fall', () => {
    const { plan } = compiled(({ parallelFor }) => {
      const starts = new DataView(Uint8Array.from({ length: 65 }, (_, i) => (i % 2) * 40).buffer);
      const out = new Int32Array(256);
      parallelFor(64, (i) => {
        for (let k = starts.getUint8(i); k < starts.getUint8(i + 1); k++) out[k] = out[k] * 3 + i;
      });
      return out;
    });
    expect(plan.parallel).toBe(false);
  });
});

test.each([
  ['before', 98],
  ['after', 99],
])('a scratch array holds what the loop left, if an item throws %s it fills it', (when, first) => {
  const { result, plan } = compiled(({ parallelFor }) => {
    const [scratch, out] = [new Float64Array(8), new Float64Array(100)];
    const body = (i: number) => {
      if (when === 'before' && i === 99) throw new Error('early');
      for (let k = 0; k < 8; k++) scratch[k] = i + k;
      if (i === 99) throw new Error('late');
      out[i] = scratch[i & 7];
    };
    return [errorOfLoop(() => parallelFor(100, body)), scratch[0]];
  });
  expect([result[1], plan.parallel]).toEqual([first, when === 'after']);
});
