import { describe, expect, test } from 'vitest';
import { makeProject } from './support/project';

const { abreast, write } = makeProject();

async function json(args, env = {}) {
  const { status, stdout, stderr } = await abreast([args[0], '--json', ...args.slice(1)], env);
  return { exit: status, stderr, ...JSON.parse(stdout) };
}

test.each([
  [['--help'], 0, /doctor.*verify.*run.*bench/s],
  [['docter'], 2, /Did you mean doctor/],
  [['verify', 'absent.js'], 2, /There is no program .*absent\.js/],
  [['run', '-n', '0', 'x.js'], 2, /whole number/],
])('abreast %j exits with %i', async (args, exit, text) => {
  const { status, stdout, stderr } = await abreast(args);
  expect(stdout + stderr).toMatch(text);
  expect(status).toBe(exit);
});

test('bad usage is reported in JSON too', async () => {
  expect(await json(['run', '-n', '0', 'x.js'])).toMatchObject({
    exit: 2,
    ok: false,
    error: expect.stringMatching(/whole number/),
  });
});

describe('doctor', () => {
  test('passes its self-test, and has a remedy for all that is missing', async () => {
    const { exit, checks } = await json(['doctor'], { MPIRUN: 'no-such-launcher' });
    expect([exit, checks.selfTest.status, checks.mpi.status]).toEqual([0, 'ok', 'missing']);
    for (const { status, remedy } of Object.values(checks)) expect(remedy === undefined).toBe(status === 'ok');
  });

  test('fails without the addon', async () => {
    const { status, stdout } = await abreast(['doctor'], { ABREAST_ADDON: 'absent.node' });
    expect(stdout).toMatch(/LLVM +failed .*absent\.node.*\n +Remedy/);
    expect(status).toBe(1);
  });
});

describe('verify', () => {
  const HEAD = `import assert from 'node:assert'; import * as loops from 'abreast'; import * as promises from 'abreast/promises';
    const { parallelFor, parallelReduce } = loops, n = 1000, a = Float64Array.from({ length: n }, Math.random);\n`;
  const verify = (source) => json(['verify', write('main.mjs', HEAD + source)]);

  test('compares every kind of loop, and each effect happens once', async () => {
    const { exit, stderr, loops } = await verify(`const out = new Float64Array(n), add = (p, q) => p + q;
      for (let k = 0; k < 3; k++) parallelFor(n, (i) => out[i]++);
      let count = 0; parallelFor(n, () => count++);
      class Cell { #x = 0; k = 2; bump() { this.#x++; } get x() { return this.#x; }
        sum() { return parallelReduce(n, () => this.k, add, 0); } }
      const cells = Array.from(a, () => new Cell()); parallelFor(n, (i) => cells[i].bump());
      const kept = []; parallelFor(n, (i) => i % 100 || kept.push({ i }));
      const device = loops.toDevice(a.map(() => 0)); await promises.parallelFor(n, (i) => device[i]++, { timeout: 0 });
      assert.throws(() => parallelFor(n, (i) => { if (i === 7) throw new RangeError('seven'); }), /seven/);
      assert.deepEqual([out[0], count, cells[0].x, cells[9].x, cells[0].sum(), kept.length, device[5]], [3, n, 1, 1, 2 * n, 10, 1]);
      assert.deepEqual(loops.parallelMap(a, (x) => x * 2), a.map((x) => x * 2));
      assert.deepEqual(loops.parallelFilter(a, (x) => x < 0.5), a.filter((x) => x < 0.5));
      assert.equal(loops.explain(() => loops.parallelScan(n, () => 1, add, 0, out))[0].engine, 'cpu');`);
    expect([exit, stderr]).toEqual([0, '']);
    expect(loops.map(({ compared }) => compared)).toEqual([3, 1, 1, 1, 1, 0, 1, 1, 1, 1]);
    expect(loops[0].place).toMatch(/main\.mjs:4:\d+$/);
    expect(loops[0].speedUp).toBeGreaterThan(0);
  });

  test('catches a false `independent`, and the program goes on with the right values', async () => {
    const file = write(
      'race.mjs',
      `${HEAD}const sums = new Float64Array(n).fill(1);
      parallelFor(n - 1, (i) => { sums[i + 1] += sums[i]; }, { independent: true });
      console.log('last', sums[n - 1], process.argv[2]);`,
    );
    const { status, stdout } = await abreast(['verify', file, '--', '--flag']);
    expect(stdout).toContain('last 1000 --flag');
    expect(stdout).toMatch(
      /race\.mjs:4:7: compiled, in parallel.*DIFFERS in call 1 of 1: sums\[\d+\] is .*independent: true/s,
    );
    expect(status).toBe(1);
  });

  test('checks a loop that an item calls', async () => {
    const { exit, loops } = await verify(`const rows = [a.slice(), a.slice()];
      parallelFor(2, (r) => { const row = rows[r]; parallelFor(n - 1, (i) => { row[i + 1] += row[i]; }, { independent: true }); });`);
    expect([exit, loops[0].compared, loops[0].difference]).toEqual([1, 2, expect.stringMatching(/^row\[/)]);
  });

  test('leaves alone the views that a loop does not use', async () => {
    const { exit, stderr } =
      await verify(`import { Worker } from 'node:worker_threads'; import { once } from 'node:events';
      const heap = { buffer: a.buffer, bytes: new Uint8Array(a.buffer), a };
      parallelFor(n, (i) => { heap.a[i] = i % 2 ? Math.log(-i) : Math.acos(i); });
      const app = { ticks: new Int32Array(new SharedArrayBuffer(8)), out: new Float64Array(2e5) };
      const worker = new Worker(\`const { workerData: t, parentPort } = require('node:worker_threads'); let k = 0;
        for (parentPort.postMessage(0); Atomics.wait(t, 1, 0, 0.1) === 'timed-out'; k++) Atomics.add(t, 0, 1);
        parentPort.postMessage(k);\`, { eval: true, workerData: app.ticks });
      await once(worker, 'message');
      parallelFor(2e5, (i) => { app.out[i] = Math.sin(i); });
      Atomics.store(app.ticks, 1, 1);
      assert.deepEqual(await once(worker, 'message'), [app.ticks[0]]);`);
    expect([exit, stderr]).toEqual([0, '']);
  });

  test('checks a worker that has an environment of its own', async () => {
    write('worker.mjs', `${HEAD}parallelFor(n, (i) => a[i]++);`);
    expect(
      await verify(`import { Worker } from 'node:worker_threads'; new Worker('./worker.mjs', { env: {} });`),
    ).toMatchObject({ exit: 0, loops: [{ compared: 1 }] });
  });

  test('says what it cannot compare, and does not repeat it', async () => {
    const { exit, stderr, loops } = await verify(`
      parallelFor(n, (i) => { if (i === 7) console.log('once'); a[i] = 1; });
      parallelFor(n, (i) => { a[i] = Math.random(); });
      parallelFor(n, (i) => { a[i] = /7/.test(i); });
      assert.throws(() => parallelFor(n - 1, (i) => { if (i === 900) throw new Error(); a[i + 1] += a[i]; }, { independent: true }));`);
    expect([exit, stderr]).toEqual([0, 'once\n']);
    expect(loops).toMatchObject([
      { skipped: expect.stringMatching(/log/) },
      { skipped: expect.stringMatching(/Math\.random/) },
      { engine: 'js', compared: 0 },
      { skipped: expect.stringMatching(/throws/) },
    ]);
  });

  test.each([
    ['has no loop', '', 0],
    ['fails', 'parallelFor(n, (i) => a[i]++); process.exit(5);', 5],
  ])('exits with 3 for a program that %s', async (_, source, status) => {
    expect(await verify(source)).toMatchObject({ exit: 3, ok: false, status });
  });
});

describe('run', () => {
  const file = write(
    'job.cjs',
    `const { MYTHREAD, allReduce, globalExit } = require('abreast/upc');
    module.exports = (data) => {
      if (data === 'throw' && MYTHREAD === 1) throw new Error('it broke');
      if (data === 'exit') globalExit(7);
      if (data === 'odd') return [NaN, new Map([[1, 2n]])];
      if (data === 'cycle') return ((list) => (list[0] = list))([]);
      console.log('hello');
      return [MYTHREAD, allReduce(Number(data)), process.argv[2]];
    };`,
  );

  test('runs a program on each thread, with its data and arguments', async () => {
    const { exit, results, stderr } = await json(['run', '-n', '3', '--data', '5', file, 'word']);
    expect([exit, stderr]).toEqual([0, 'hello\n'.repeat(3)]);
    expect(results).toEqual([0, 1, 2].map((thread) => [thread, 15, 'word']));
  });

  test.each([
    ['"throw"', 1, /Thread 1 failed: Error: it broke/],
    ['"exit"', 7, /globalExit\(7\)/],
  ])('passes on a failure: %s', async (data, exit, text) => {
    expect(await abreast(['run', '-n', '2', '--data', data, file])).toMatchObject({
      status: exit,
      stderr: expect.stringMatching(text),
    });
  });

  test('spells out the results that JSON has no form for, or says that it cannot', async () => {
    expect((await json(['run', '-n', '1', '--data', '"odd"', file])).results).toEqual([['NaN', [[1, '2']]]]);
    const { exit, stderr } = await json(['run', '-n', '1', '--data', '"cycle"', file]);
    expect([exit, stderr]).toEqual([3, expect.stringMatching(/^abreast: .*circular/)]);
  });

  test.runIf(process.platform === 'linux')('runs it on ranks', async () => {
    const env = {
      OMPI_ALLOW_RUN_AS_ROOT: '1',
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
      OMPI_MCA_rmaps_base_oversubscribe: '1',
    };
    const { exit, stderr, results } = await json(['run', '--mpi', '-n', '2', '--data', '5', file], env);
    expect([exit, results?.map(([, sum]) => sum)], stderr).toEqual([0, [10, 10]]);
  });

  test('says how to get MPI', async () => {
    const { exit, error } = await json(['run', '--mpi', file], { MPIRUN: 'no-such-launcher' });
    expect([exit, error]).toEqual([3, expect.stringMatching(/no-such-launcher was not found.*build-mpi\.mjs/)]);
  });
});
