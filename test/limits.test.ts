// The limits in docs/language.md, and what happens when the system has no thread or no memory to give.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import * as blocking from '../dist';
import { addon } from '../dist/addon';
import * as promised from '../dist/promises';
import { agree, compiled } from './support/check';
import { runScript } from './support/script';

const NATIVE = { ensure: 'native' } as const;
const FORMS = [
  ['blocking', blocking, {}],
  ['blocking with a timeout', blocking, { timeout: 100_000 }],
  ['promised', promised, {}],
] as const;

const repeat = (count, piece, between = '\n') => Array.from({ length: count }, (_, k) => piece(k)).join(between);

/** The statements may change `x`, and what they leave there is the item's result. */
const scenarioOf =
  (statements, helpers = '') =>
  ({ parallelFor }) => {
    const a = Float64Array.from({ length: 40 }, (_, i) => i / 8);
    const out = new Float64Array(a.length);
    const source = `${helpers}; return (i) => { let x = a[i]; ${statements}; out[i] = x; }`;
    parallelFor(a.length, new Function('a', 'out', source)(a, out));
    return out;
  };

const chain = (depth, call) => `const f0 = (x) => x; ${repeat(depth, (k) => `const f${k + 1} = (x) => ${call(k)};`)}`;
const nestedLoops = (depth) => `${repeat(depth, (k) => `for (let k${k} = 0; k${k} < a[8]; k${k}++)`)} x += 1`;
const arrays = (count) => repeat(count, (k) => `const b${k} = a.slice();`);

describe('a body', () => {
  test.each([
    ['text', scenarioOf(`/*${' '.repeat(199_000)}*/`)],
    [
      'nested calls',
      scenarioOf(
        'x = f60(x)',
        chain(60, (k) => `f${k}(x) + 1`),
      ),
    ],
    ['nested loops', scenarioOf(nestedLoops(7))],
    ['nested branches', scenarioOf(`${repeat(60, (k) => `if (x > ${k}) { x += 0.9;`)} ${'}'.repeat(60)}`)],
  ])('within the limit on %s is compiled', (_, scenario) => {
    expect(compiled(scenario).plan.bailed).toBe(0);
  });

  test.each([
    ['text', scenarioOf(`/*${' '.repeat(5_000_000)}*/`), /over 200000 characters/],
    [
      'nested calls',
      scenarioOf(
        'x = f70(x)',
        chain(70, (k) => `f${k}(x) + 1`),
      ),
      /calls over 64 deep/,
    ],
    ['nested expressions', scenarioOf(`x = ${repeat(20_000, () => 'x', '+')}`), /expressions too deeply/],
    [
      'operations, with 2^40 calls that do nothing',
      scenarioOf(
        'if (x < 0) x = f40(x)',
        chain(40, (k) => `f${k}(f${k}(x))`),
      ),
      /over 50000 operations/,
    ],
    [
      'instructions',
      scenarioOf(
        repeat(150, () => 'x = f(x, i);'),
        `const f = (x, i) => { ${repeat(90, () => 'x = x / 2 + i;')} return x; }`,
      ),
      /over 50000 instructions/,
    ],
    [
      'captured values',
      scenarioOf(
        repeat(4200, (k) => `b${k};`),
        arrays(4200),
      ),
      /captures over \d+ values/,
    ],
  ])('past the limit on %s runs in V8', (_, scenario, note) => {
    const { plan } = agree(scenario);
    expect(plan.engine).toBe('js');
    expect(plan.notes.join()).toMatch(note);
  });
});

describe.each(FORMS)('a range above 2^32, %s,', (_, api, controls) => {
  const options = { ...NATIVE, ...controls };

  test('reaches its last item', async () => {
    const seen = new Float64Array(1);
    await api.parallelFor(2 ** 32 + 5, (i) => void (i === 4294967300 && (seen[0] = i)), options);
    expect(seen[0]).toBe(2 ** 32 + 4);
  });

  test('is reduced', async () => {
    expect(
      await api.parallelReduce(
        2 ** 32 + 5,
        (i) => i & 1,
        (a, b) => a + b,
        0,
        options,
      ),
    ).toBe(2 ** 31 + 2);
  });

  test('ends at the first error, even with 2^53 items to go', async () => {
    const body = (i) => {
      if (i > 100) throw new Error(`at ${i}`);
    };
    await expect(async () => api.parallelFor(2 ** 53 - 1, body, options)).rejects.toThrow('at 101');
  });
});

test('a range of several dimensions may have over 2^32 items, but not 2^53', () => {
  let odd = 0;
  blocking.parallelFor([1025, 2048, 2048], (z, y, x) => (odd += x & 1), NATIVE);
  expect(odd).toBe(1025 * 2048 * 1024);
  expect(blocking.parallelReduce([65537, 65536], (y) => y, Math.max, 0, NATIVE)).toBe(65536);
  expect(() => blocking.parallelFor([2 ** 27, 2 ** 26], () => {})).toThrow(RangeError);
  expect(() =>
    blocking.parallelReduce(
      [2, 2 ** 25],
      (y) => y,
      (a, b) => a + b,
      0,
      NATIVE,
    ),
  ).toThrow(/over 16777216 items/);
});

describe.each(FORMS)('when LLVM fails, a loop that is %s', (form, api, controls) => {
  afterEach(() => vi.restoreAllMocks());

  test('runs in V8, or throws if it had to be compiled', async () => {
    const { compile, Task } = addon();
    const start = Task.prototype.compile;
    vi.spyOn(addon(), 'compile').mockImplementation((ir, target) => compile(ir, target, 'no-such-pass'));
    vi.spyOn(addon(), 'Task').mockImplementation(function () {
      const task = new Task();
      return Object.defineProperty(task, 'compile', {
        value: (ir, target) => start.call(task, ir, target, 'no-such-pass'),
      });
    });
    const out = new Int32Array(3);
    const body = new Function('out', `return (i) => { out[i] += i; /* ${form} */ }`)(out);
    await expect(async () => api.parallelFor(3, body, { ...NATIVE, ...controls })).rejects.toThrow(/LLVM could not/);
    let call;
    const [plan] = blocking.explain(() => (call = api.parallelFor(3, body, controls)));
    await call;
    expect([plan.engine, ...out]).toEqual(['js', 0, 1, 2]);
  });
});

describe.runIf(process.platform === 'linux')('a process that is short of', () => {
  /** After `setUp`, it tries to compile a loop in each form, and prints the engine once the results are right. */
  const program = (setUp) => `
    const blocking = require('abreast'), promised = require('abreast/promises');
    blocking.info();
    ${setUp};
    (async () => {
      for (const [form, api, timeout] of [[0, blocking], [1, blocking, 1e5], [2, promised]]) {
        const out = new Float64Array(10000);
        const body = new Function('out', 'return (i) => { out[i] += i * ' + form + '; }')(out);
        let call;
        const [plan] = blocking.explain(() => (call = api.parallelFor(out.length, body, { threads: 4, timeout })));
        await call;
        console.log(out.every((x, i) => x === i * form) && plan.engine + ' ' + /no thread/.test(plan.notes));
      }
    })();`;

  test('threads runs a plain call alone, and leaves the others to V8', () => {
    const folder = mkdtempSync(join(tmpdir(), 'abreast-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const shim = join(folder, 'no-threads.so');
    const source = join(__dirname, 'native/no-threads.c');
    execFileSync('cc', ['-shared', '-fPIC', '-D_GNU_SOURCE', source, '-ldl', '-o', shim]);
    const { stdout } = runScript(program('process.env.NO_THREADS = 1'), { env: { LD_PRELOAD: shim } });
    expect(stdout.split('\n')).toEqual(['cpu false', 'js true', 'js true']);
  });

  const leaving = (megabytes) => `
    const used = 1024 * /VmSize:\\s*(\\d+)/.exec(require('fs').readFileSync('/proc/self/status', 'utf8'))[1];
    require('child_process').execFileSync('prlimit', ['--pid=' + process.pid, '--as=' + (used + ${megabytes} * 2 ** 20)])`;

  test('address space for a compiler thread compiles without one', () => {
    const { stdout } = runScript(program(leaving(300)), { env: { MALLOC_ARENA_MAX: '1' } });
    expect(stdout.split('\n')).toEqual(['cpu false', 'cpu false', 'cpu false']);
  });

  test('memory for its workers gives an error, and goes on', () => {
    const { stdout } = runScript(
      `
      const blocking = require('abreast'), promised = require('abreast/promises');
      blocking.info();
      ${leaving(300)};
      (async () => {
        for (const api of [blocking, promised]) {
          const out = new Int32Array(100000);
          // Each worker needs a log of the stores that a throw takes back.
          const body = (i) => { if (++out[i] > 1) throw new Error(); };
          try {
            await api.parallelFor(out.length, body, { threads: 1024, ensure: 'native' });
          } catch (error) {
            console.log(error.name, out.every((x) => x === 0));
          }
          await api.parallelFor(out.length, body, { threads: 1, ensure: 'native' });
          console.log(out.every((x) => x === 1));
        }
      })();`,
      { env: { MALLOC_ARENA_MAX: '1' } },
    );
    expect(stdout.split('\n')).toEqual(['RangeError true', 'true', 'RangeError true', 'true']);
  });
});
