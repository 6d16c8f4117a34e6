import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { explain, info, parallelFor, parallelMap, parallelReduce, toDevice } from '../dist';
import { compiled, over, parallel, thrownBy, type Kernel } from './support/check';
import { ACCESSES, STATEMENTS } from './support/programs';
import { runScript } from './support/script';

const hasGpu = info().gpu !== undefined;
const folder = mkdtempSync(join(tmpdir(), 'abreast-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** Gives the counts of Node's own runner. */
function runSuite(env: Record<string, string>): string {
  const { stdout, stderr } = spawnSync(
    process.execPath,
    ['--import=tsx', '--test-reporter=spec', 'test/gpu/suite.ts'],
    {
      env: { ...process.env, ...env },
      encoding: 'utf8',
    },
  );
  return /fail 0$/m.test(stdout) && /pass [1-9]/.test(stdout) ? 'passed' : stdout + stderr;
}

test.skipIf(!hasGpu)('the differential suite passes on the GPU', () => expect(runSuite({})).toBe('passed'));

describe.skipIf(hasGpu)('with no GPU', () => {
  test("'gpu' is an error that names the cause and the remedy, and 'auto' uses the CPU", () => {
    const out = new Float64Array(100);
    const error = thrownBy(() => parallelFor(100, (i) => (out[i] = 1), { device: 'gpu' }));
    expect(error).toMatchObject({
      code: 'ERR_KERNEL_UNAVAILABLE',
      message: expect.stringMatching(/driver.*Use 'auto'/),
    });
    expect(out[0]).toBe(0);
    expect(compiled(over(ACCESSES['in place']), { device: 'auto' }).plan.engine).toBe('cpu');
  });
});

describe('toDevice', () => {
  test('is a copy that kernels and V8 both index', () => {
    const source = Int16Array.of(1, 2, 3);
    const array = toDevice(source);
    const [plan] = explain(() => parallelFor(array.length + 1, (i) => (array[i] *= 20_000)));
    array[0]++;
    expect([plan.engine, array[2], array[3], array.read(), source[0]]).toEqual([
      'cpu',
      -5536,
      undefined,
      Int16Array.of(20_001, -25_536, -5536),
      1,
    ]);
    array.write([7]);
    expect(parallelMap(array, (x) => x + 1).read()).toEqual(Int16Array.of(8, -25_535, -5535));
  });

  test('has the same few properties in compiled code as in V8', () => {
    compiled((api) => {
      const array = api.toDevice(new Float64Array(8));
      return api
        .parallelMap([0, 1], () => [array.length, 'fill' in array, array])
        .map(([length, fills, same]) => [length, fills, same === array]);
    });
  });

  test('is no typed array to the builtins, in compiled code as in V8', () => {
    compiled((api) =>
      api.parallelMap([0, 1], (_, __, ___, array) => ArrayBuffer.isView(array), {
        args: [api.toDevice(new Int8Array(2))],
      }),
    );
    const bins = toDevice(new Int32Array(4)) as never as Int32Array;
    const error = thrownBy(() => parallelFor(9, (i) => Atomics.add(bins, i & 3, 1), { ensure: 'native' }));
    expect(error).toBeInstanceOf(TypeError);
  });

  test('refuses bad input, and any use after it is disposed of', () => {
    const array = toDevice(new Float32Array(2));
    expect(thrownBy(() => toDevice([1] as never))).toMatchObject({ code: 'ERR_INVALID_ARG_TYPE' });
    expect(thrownBy(() => array.write([1, 2, 3]))).toMatchObject({ code: 'ERR_OUT_OF_RANGE' });
    array[Symbol.dispose]();
    for (const use of [
      () => array[0],
      () => array.read(),
      () => explain(() => parallelReduce(2, (i) => array[i], Math.max, 0)),
    ])
      expect(thrownBy(use)).toMatchObject({ code: 'ERR_KERNEL_DETACHED' });
  });
});

describe('PTX', () => {
  test('keeps a quotient by a zero of either sign', () => {
    const { plan } = parallel((api) => api.parallelMap(new Int32Array(99), (_, i) => +(1 / (i & 1 ? -0 : 2) < 0)));
    expect(plan.assembly('gpu')).toMatch(/setp\.lt\.f64/);
  });

  const KERNELS: Record<string, Kernel> = {
    ...STATEMENTS,
    ...ACCESSES,
    maths:
      ({ a, b, out }) =>
      (i) =>
        (out[i] = Math.exp(a[i]) * Math.sin(b[i]) + (a[i] % b[i]) ** 1.5),
    'a counter, a histogram of bytes, and a throw':
      ({ a, bytes, picks, out }) =>
      (i) => {
        if (a[i] > 9) throw new Error('never');
        out[0] += picks[i] & 1;
        bytes[picks[i]]++;
      },
    'wide BigInts':
      ({ longs, out }) =>
      (i) =>
        (out[i] = Number((longs[i] * longs[i]) / (longs[i] | 1n))),
  };
  const hasPtxas = spawnSync('ptxas', ['--version']).status === 0;

  test.skipIf(!hasPtxas).each(Object.entries(KERNELS))('of %s assembles', (_, kernel) => {
    const file = join(folder, 'kernel.ptx');
    writeFileSync(file, compiled(over(kernel)).plan.assembly('gpu'));
    expect(spawnSync('ptxas', ['-arch=sm_90', file, '-o', `${file}.bin`], { encoding: 'utf8' })).toMatchObject({
      status: 0,
      stderr: '',
    });
  });

  test('rounds every step, and reads inputs through the read-only cache', () => {
    const kernel: Kernel =
      ({ a, b, floats, out }) =>
      (i) => {
        out[i] = a[i] * b[i] + Math.sqrt(a[i]) / b[i];
        floats[i] = Math.fround(floats[i] * floats[i]) + Math.fround(1 / floats[i]);
      };
    const ptx = parallel(over(kernel)).plan.assembly('gpu');
    expect(ptx).toMatch(/ld\.global\.nc\.f64[^]*mul\.rn\.f64/);
    expect(ptx).not.toMatch(/fma|approx|ftz|\.full|(add|sub|mul)\.f(32|64)/);
  });
});

describe.skipIf(process.platform !== 'linux')(
  'with a stand-in for the driver, which runs the same IR on this CPU',
  () => {
    const env = {
      LD_LIBRARY_PATH: folder,
      NODE_OPTIONS: `--require ${JSON.stringify(resolve(__dirname, 'gpu/fake-driver.cjs'))}`,
    };
    beforeAll(() => {
      const output = join(folder, 'libcuda.so.1');
      execFileSync('g++', ['-std=c++17', '-shared', '-fPIC', '-pthread', 'test/gpu/fake-driver.cc', '-o', output]);
    });

    test('the suite agrees with V8', () => expect(runSuite(env)).toBe('passed'));

    test('only what is read goes up, and only what is written comes down', () => {
      const { stderr } = runScript(
        `const [a, out] = [new Float64Array(1e6), new Float64Array(1e6)];
      require('abreast').parallelFor({ start: 5000, end: 6000 }, (i) => { out[i] = a[i - 1] + a[i + 1]; }, { device: 'gpu' });`,
        { env: { ...env, NODE_DEBUG: 'abreast' } },
      );
      expect(stderr).toContain(`${8 * (1002 + 1000)} bytes move`);
    });

    test('a failure of the driver has a code, and the process goes on', () => {
      const { stdout } = runScript(
        `const { parallelFor } = require('abreast');
      const out = new Int32Array(9);
      for (const device of ['gpu', 'cpu'])
        try { parallelFor(9, (i) => { out[i]++; }, { device }); console.log(out[8]); } catch ({ code }) { console.log(code); }`,
        { env: { ...env, FAKE_GPU_FAILS: '1' } },
      );
      expect(stdout).toBe('ERR_KERNEL_GPU\n1');
    });

    test("'auto' does not read the captures of a short loop again and again, once a device array exists", () => {
      const { stdout } = runScript(
        `const { parallelFor, toDevice } = require('abreast');
      const { prototype } = require('node:inspector').Session;
      const [out, { post }] = [new Float64Array(8), prototype];
      let posts = 0;
      prototype.post = function (...given) { posts++; return post.apply(this, given); };
      toDevice(out);
      for (let k = 0; k < 1000; k++) parallelFor(8, (i) => { out[i] += i; }, { device: 'auto' });
      console.log(posts > 0 && posts < 200);`,
        { env },
      );
      expect(stdout).toBe('true');
    });

    test("'auto' does not start the driver for a program that the CPU soon ends", () => {
      const { stdout } = runScript(
        `const out = new Float64Array(1e5);
      for (let k = 0; k < 20; k++) require('abreast').parallelFor(1e5, (i) => { out[i] += i; }, { device: 'auto', ensure: 'native' });
      console.log(require('node:fs').readFileSync('/proc/self/maps', 'utf8').includes('libcuda'));`,
        { env },
      );
      expect(stdout).toBe('false');
    });
  },
);

test('the PTX for a mask of a signed shift keeps the sign', () => {
  const words = BigInt64Array.of(-1n, 1n);
  const { plan } = compiled((api) => api.parallelMap(words, (word) => (word >> 40n) & 0xffffffffn));
  expect(plan.assembly('gpu')).toMatch(/shr\.s64 .*40;\s+and\.b64 .*4294967295;/);
});
