// The edges of what leaves a kernel: objects with private fields, a full heap, NaN in selects, and long inner loops.
import { describe, expect, test } from 'vitest';
import { agree, compiled, parallel } from './support/check';
import { runScript } from './support/script';

describe('an object with private fields', () => {
  const n = 100;

  class Box {
    #value;
    constructor(value = 5) {
      this.#value = value;
    }
    peek() {
      return this.#value;
    }
    bump() {
      this.#value++;
    }
  }

  // The comparison cannot see a private field.
  const opened = (box) => [box, box.peek?.()];
  const filling =
    (kernel) =>
    ({ parallelFor }) => {
      const out = new Array(n).fill(null);
      parallelFor(n, kernel(out));
      return out.map(opened);
    };

  test('is rebuilt from arguments of every primitive kind, and from defaults', () => {
    const argument = (i) => (i % 4 === 0 ? `box ${i}` : i % 4 === 1 ? BigInt(i) << 70n : i % 4 === 2 ? -0 : undefined);
    parallel(filling((out) => (i) => (out[i] = new Box(argument(i)))));
  });

  test('is rebuilt through its parents, with its own new.target', () => {
    class Double extends Box {
      #isDirect;
      constructor(value) {
        super(2 * value);
        this.#isDirect = new.target === Double;
        this.bump();
      }
      peek() {
        return [super.peek(), this.#isDirect];
      }
    }
    class Heir extends Double {}
    parallel(filling((out) => (i) => (out[i] = i % 3 ? new Double(i) : new Heir(i))));
  });

  test('is one object wherever it is stored', () => {
    const { result } = parallel(({ parallelFor }) => {
      const [holders, boxes] = [new Array(3000).fill(null), new Array(3000).fill(null)];
      parallelFor(3000, (i) => {
        const box = new Box(i);
        holders[i] = { pair: [box, box] };
        boxes[i] = box;
      });
      return holders.every(({ pair }, i) => pair[0] === boxes[i] && pair[1] === boxes[i] && boxes[i].peek() === i);
    });
    expect(result).toBe(true);
  });

  test('is rebuilt when its fields are in a WeakMap', () => {
    const values = new WeakMap();
    class Old {
      constructor(value) {
        values.set(this, value);
      }
      peek() {
        return values.get(this);
      }
    }
    parallel(filling((out) => (i) => (out[i] = new Old(i))));
  });

  test('comes out of the other loops', () => {
    const numbers = Array.from({ length: n }, (_, i) => i);
    const box = (i) => new Box(i);
    const last = (_, next) => next;
    parallel(({ parallelMap, parallelFilter, parallelReduce, parallelScan }) =>
      [
        ...parallelMap(numbers, box),
        ...parallelFilter(numbers.map(box), (each) => each.peek() % 3),
        parallelReduce(n, box, last, new Box()),
        ...parallelScan(n, box, last, new Box(), []),
      ].map(opened),
    );
  });

  test.each([true, false])('is left to V8 by an item that changes it (before the store: %s)', (isBefore) => {
    const { plan } = compiled(
      filling((out) => (i) => {
        const box = new Box(i);
        if (i === 40 && isBefore) box.bump();
        out[i] = box;
        if (i === 40 && !isBefore) box.bump();
      }),
    );
    expect(plan.bailed).toBe(1);
  });

  test('has the effects of its constructor once', () => {
    const { result } = agree(
      filling((out) => {
        let made = 0;
        class Numbered extends Box {
          constructor() {
            super(made++);
          }
        }
        return (i) => (out[i] = new Numbered());
      }),
    );
    expect(result.at(-1)[1]).toBe(n - 1);
  });

  test('keeps an element that its constructor read, after the body had, and before the body changed it', () => {
    agree(
      filling((out) => {
        const levels = new Float64Array(n).fill(2);
        class Level extends Box {
          constructor(i) {
            super(levels[i]);
          }
        }
        return (i) => {
          const before = levels[i];
          out[i] = new Level(i);
          levels[i] = before + 1;
        };
      }),
    );
  });

  test('keeps the length that its constructor saw of a growing array', () => {
    agree(
      filling((out) => {
        const seen = [0];
        class Count extends Box {
          constructor() {
            super(seen.length);
          }
        }
        return (i) => {
          seen.push(i);
          out[i] = new Count();
        };
      }),
    );
  });

  test('keeps them when it is an array that a constructor returned', () => {
    class List {
      constructor() {
        return [];
      }
    }
    class Marked extends List {
      #mark = 1;
      static markOf = (list) => list.#mark;
    }
    agree(({ parallelFor }) => {
      const out = new Array(n).fill(null);
      parallelFor(n, (i) => {
        const list = new Marked();
        for (let k = 0; k < i % 3; k++) list.push(k);
        out[i] = list;
      });
      return out.map(Marked.markOf);
    });
  });
});

test('long parts of strings from outside come out whole', () => {
  const page = 'a page of text, é and \ud83d included. '.repeat(20);
  const lines = Array.from({ length: 3000 }, (_, i) => (i % 7 === 0 ? i : page.slice(i % 11, (i % 5) * 40)));
  parallel(({ parallelMap }) =>
    parallelMap(lines, (line, i) => (typeof line === 'string' ? line.slice(i % 3) : page.slice(i % 100))),
  );
});

describe('in a heap of 64 MB', () => {
  /** Runs each body over its count of items, and then `last`. Gives the lines that they print. */
  const outcomesOf = (cases, last = '') =>
    runScript(
      `const { parallelFor } = require('abreast');
      const pages = Array.from({ length: 10 }, (_, k) => String(k).repeat(2000));
      const book = pages.join('');
      function attempt(count, kernel) {
        try {
          parallelFor(count, kernel(new Array(count).fill(null)), { ensure: 'native' });
          return 'fits';
        } catch (error) {
          return error.code;
        }
      }
      ${cases.map(([count, body]) => `console.log(attempt(${count}, (out) => (i) => { ${body} })); gc();`).join('\n')}
      ${last}`,
      { flags: ['--max-old-space-size=64', '--expose-gc'] },
    ).stdout.split('\n');

  test.each([
    ['small objects', 1e6, 'out[i] = { x: i + 0.5, y: i + 0.25, z: i + 0.75 }'],
    ['long arrays', 20_000, 'const a = []; for (let k = 0; k < 1000; k++) a.push(k); out[i] = a'],
    ['arrays of objects', 600, 'const a = []; for (let k = 0; k < 4000; k++) a.push({ p: { k } }); out[i] = a'],
    ['typed arrays', 1e6, 'out[i] = new Float64Array(4)'],
    ['strings', 1.5e6, 'out[i] = `item ${i} of a long list of items`'],
    ['BigInts', 2.5e6, 'out[i] = BigInt(i) << 70n'],
  ])('too many %s are an error', (_, count, body) => {
    expect(outcomesOf([[count, body]])).toEqual(['ERR_KERNEL_OUT_OF_MEMORY']);
  });

  test('what takes under half of it in V8 fits', () => {
    const cases = [
      [100_000, 'out[i] = pages[i % 10]'],
      [100_000, 'out[i] = book.slice(i % 100, 5000)'],
      [300_000, 'out[i] = [i, i + 1, i + 2]'],
      [300_000, 'const both = { i }; out[i] = { first: both, second: both }'],
    ];
    expect(outcomesOf(cases)).toEqual(cases.map(() => 'fits'));
  });

  test('arenas are returned', () => {
    const lists = [5000, 'const a = []; for (let k = 0; k < 400; k++) a.push(k); out[i] = a'];
    const [outcome, held] = outcomesOf([lists], 'gc(); console.log(process.memoryUsage().arrayBuffers);');
    expect(outcome).toBe('fits');
    expect(Number(held)).toBeLessThan(8 * 5000 * 400);
  });
});

test('V8 counts the loops that follow an explained one', () => {
  const { stdout } = runScript(
    `const { explain, parallelFor } = require('abreast');
    const session = new (require('node:inspector').Session)();
    session.connect();
    session.post('Profiler.enable');
    session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
    const body = require('./body.cjs');
    const args = [new Float64Array(1000)];
    const take = (use) => session.post('Profiler.takePreciseCoverage', (_, { result }) => use(result));
    explain(() => parallelFor(1000, body, { args }));
    take(() => {});
    parallelFor(1000, body, { args, ensure: 'native' });
    take((scripts) => console.log(scripts.find(({ url }) => url.endsWith('body.cjs'))?.functions[0].ranges[0].count));`,
    { files: { 'body.cjs': 'module.exports = (i, out) => { out[i] = i; };' } },
  );
  expect(stdout).toBe('1000');
});

describe.each([Float64Array, Float32Array])('nested selects of a %o', (Type) => {
  const values = [NaN, 0, -0, 1, -1, 255, Infinity, -Infinity];
  const n = values.length ** 2;
  // Each pair of forms differs only in what it makes of NaN and of zeros.
  const forms = ['P < Q ? P : Q', 'P > Q ? Q : P', 'P <= Q ? Q : P', '!(P >= Q) ? P : Q', 'Math.min(P, Q)'];
  const applied = (form, p, q) => form.replaceAll('P', p).replaceAll('Q', q);
  const blocks = ['y', '0'].flatMap((bound) =>
    forms.flatMap((inner) =>
      forms.map((outer) => `const t = ${applied(inner, 'x', bound)}; out[at++] = ${applied(outer, bound, 't')};`),
    ),
  );

  test.each([true, false])('keep NaN and -0 (in order: %s)', (inOrder) => {
    const kernel = new Function(
      'xs, ys, out, chain',
      `return (i) => {
        const x = xs[i], y = ys[i];
        let at = i * ${blocks.length};
        ${blocks.map((block) => `{ ${block} }`).join('\n')}
        ${inOrder ? 'chain[i + 1] = chain[i] / 2 + 1;' : ''}
      }`,
    );
    const { plan } = compiled(({ parallelFor }) => {
      const xs = Type.from({ length: n }, (_, i) => values[i % values.length]);
      const ys = Type.from({ length: n }, (_, i) => values[Math.floor(i / values.length)]);
      const out = new Type(n * blocks.length);
      parallelFor(n, kernel(xs, ys, out, new Float64Array(n + 1)));
      return out;
    });
    expect(plan).toMatchObject({ parallel: !inOrder, bailed: 0 });
  });
});

describe('an inner loop that polls many times', () => {
  const [n, rounds] = [9, 100_001];
  const data = Float64Array.from({ length: rounds + n }, (_, k) => ((k * 7919) % 1013) / 8);
  const loops = {
    'tests first'(i) {
      let sum = 0;
      for (let k = 0; k < rounds + i; k++) sum += data[k];
      return sum;
    },
    'counts in its test'(i) {
      let [sum, k] = [0, rounds];
      while (k--) sum += data[k + i];
      return sum + k;
    },
    'works before its test'(i) {
      let [sum, k] = [0, 0];
      while ((sum += data[k % rounds]) < 1e7 + 1e5 * i) k++;
      return sum + k;
    },
    'leaves an outer loop'(i) {
      let sum = 0;
      outer: for (let pass = 0; pass < 4; pass++) {
        for (let k = 0; k < rounds; k++) {
          if (pass === 1 && k === 70_000 + i) continue outer;
          if (pass === 2 && k === rounds - 1 - i) break outer;
          sum += data[k];
        }
      }
      return sum;
    },
  };

  test.each(Object.entries(loops))('and %s runs each round once, on lanes and in order', (_, loop) => {
    const { plans } = compiled(({ parallelFor }) => {
      const [apart, chained] = [new Float64Array(n), new Float64Array(n + 1)];
      parallelFor(n, (i) => (apart[i] = loop(i)));
      parallelFor(n, (i) => (chained[i + 1] = chained[i] / 2 + loop(i)));
      return [apart, chained];
    });
    expect(plans).toMatchObject([
      { parallel: true, bailed: 0 },
      { parallel: false, lanes: 1, bailed: 0 },
    ]);
  });
});
