// The forms that minifiers and older targets leave, each by itself, with the cases in which they must not be trusted.
import { describe, expect, it } from 'vitest';
import { agree, compiled, errorOfLoop, parallel } from './support/check';

const N = 100;
const list = <T>(make: (i: number) => T): T[] => Array.from({ length: N }, (_, i) => make(i));

describe('one private name in two classes', () => {
  class Base {
    #e = 1;
    grow(by: number) {
      return (this.#e += by);
    }
  }
  class Derived extends Base {
    #e = 1000;
    shrink(by: number) {
      return (this.#e -= by);
    }
  }

  it.each([
    ['objects in an array', (all: Derived[], i: number) => all[i]],
    ['local objects', () => new Derived()],
  ])('is two fields of %s', (_, pick) => {
    parallel(({ parallelFor }) => {
      const [all, out] = [list(() => new Derived()), new Float64Array(N)];
      parallelFor(N, (i) => {
        const object = pick(all, i);
        out[i] = object.grow(i) * object.shrink(2 * i);
      });
      return [out, all.map((object) => [object.grow(0), object.shrink(0)])];
    });
  });

  it('is two fields of a captured object', () => {
    compiled(({ parallelFor }) => {
      const [object, out] = [new Derived(), new Float64Array(N)];
      parallelFor(N, (i) => (out[i] = object.grow(i) * object.shrink(2)));
      return [out, object.grow(0), object.shrink(0)];
    });
  });
});

describe('weak collections', () => {
  it('are read and written for objects in an array, and keep their entries apart', () => {
    parallel(({ parallelFor }) => {
      const keys = list(() => ({}));
      const masses = new WeakMap(keys.map((key, i) => [key, i]));
      const bonuses = new WeakMap(keys.filter((_, i) => i % 3).map((key, i) => [key, -i]));
      const chosen = new WeakSet(keys.slice(N / 2));
      parallelFor(N, (i) => {
        const key = keys[i];
        masses.set(key, masses.get(key)! * (chosen.has(key) ? 2 : 3) + (bonuses.get(key) ?? 0.5));
      });
      return keys.map((key) => masses.get(key));
    });
  });

  it('have their current entries on each call', () => {
    parallel(({ parallelFor }) => {
      const [key, map, out] = [{}, new WeakMap<object, number>(), new Float64Array(N)];
      const body = (i: number) => (out[i] += map.has(key) ? map.get(key)! : -1);
      for (const change of [() => {}, () => map.set(key, 5), () => map.set(key, 7), () => map.delete(key)]) {
        change();
        parallelFor(N, body);
      }
      return out;
    });
  });

  it('gain an entry for a new object that outlives its item, or an old one that had none', () => {
    for (const isNew of [true, false]) {
      agree(({ parallelFor }) => {
        const [keys, map, set] = [list(() => ({})), new WeakMap<object, number>(), new WeakSet<object>()];
        parallelFor(N, (i) => map.set((keys[i] = isNew ? { i } : keys[i]), i));
        parallelFor(N, (i) => {
          const key = isNew ? { i } : keys[i];
          if (i % 2) set.add(key);
          if (i % 2) keys[i] = key;
        });
        return keys.map((key) => [map.get(key), set.has(key)]);
      });
    }
  });

  it('throw for a key that is no object', () => {
    const { result } = agree(({ parallelFor }) => {
      const map = new WeakMap<object, number>();
      return errorOfLoop(() => parallelFor(N, (i) => map.set(i === 40 ? (i as never) : {}, i)));
    });
    expect(result).toBeInstanceOf(TypeError);
  });
});

describe('defined properties', () => {
  const defining = (extra: PropertyDescriptor): Parameters<typeof agree>[0] =>
    function ({ parallelFor }) {
      const out = list<object>(() => ({}));
      parallelFor(N, (i) => {
        const usual = { value: i, writable: true, enumerable: true, configurable: true };
        out[i] = Object.defineProperty({ a: 1 }, 'b', { ...usual, ...extra });
      });
      return out.map((object) => Object.getOwnPropertyDescriptors(object));
    };

  it('compile with the attributes that a field has', () => void parallel(defining({})));

  it.each(['writable', 'enumerable', 'configurable'])('stay in V8 if not %s', (name) => {
    expect(agree(defining({ [name]: false })).plan.engine).toBe('js');
  });

  it('can be told from inherited ones', () => {
    parallel(({ parallelFor }) => {
      const [rows, fixed] = [list((i) => (i % 2 ? { a: i } : {})), { a: 1 }];
      const out = new Uint8Array(N);
      const has = (object: object, key: string) => +Object.prototype.hasOwnProperty.call(object, key);
      parallelFor(N, (i) => (out[i] = has(rows[i], 'a') + 2 * has(fixed, 'a') + 4 * has({ i }, 'toString')));
      return out;
    });
  });
});

it('a spread of a mapped array follows the length of the captured one', () => {
  parallel(({ parallelFor }) => {
    const [weights, out] = [[1, 2], new Float64Array(N)];
    const body = (i: number) => (out[i] += Math.max(...weights.map((weight) => weight * i)));
    parallelFor(N, body);
    weights.push(7);
    parallelFor(N, body);
    return out;
  });
});
