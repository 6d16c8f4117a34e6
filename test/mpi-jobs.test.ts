// How jobs start and end under an MPI launcher, as a user's project sees it.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { availableParallelism, freemem, tmpdir } from 'node:os';
import { join } from 'node:path';
import { transformSync } from 'esbuild';
import { describe, expect, test } from 'vitest';
import { mpirun } from './mpi/launch';

const REQUIRE = `const upc = require('abreast/upc');
  const { spmd, barrier, globalExit, sharedArray, MYTHREAD, THREADS } = upc;`;

async function runProject(ranks, files, launch = {}, args = []) {
  const cwd = mkdtempSync(join(tmpdir(), 'abreast-'));
  try {
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(join(__dirname, '..'), join(cwd, 'node_modules/abreast'));
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    return await mpirun(ranks, [process.execPath, 'main.js', ...args], { cwd, ...launch });
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const atTopLevel = (body) => ({ 'main.js': `${REQUIRE} (async () => { ${body} })();` });
const throughSpmd = (body) => ({
  'main.js': `${REQUIRE} module.exports = async () => { ${body} }; if (require.main === module) spmd(__filename);`,
});

describe.runIf(process.platform === 'linux')('under mpirun', () => {
  test.each([
    ['heat', 41, 41 * 41],
    ['random-access', 50_001, 50_001],
    ['sample-sort', 20_002, 20_002],
  ])('the example %s runs unchanged, and reports once', async (name, size, count) => {
    const compiled = (file) =>
      transformSync(readFileSync(join(__dirname, `../examples/upc/${file}.ts`), 'utf8'), {
        loader: 'ts',
        format: 'cjs',
      }).code;
    const files = { 'main.js': compiled(name), 'compare.js': compiled('compare') };
    const { status, stdout } = await runProject(3, files, { link: 'tcp' }, ['8', String(size)]);
    expect([status, stdout.match(/\d+ threads|All \d+ values/g)]).toEqual([0, ['3 threads', `All ${count} values`]]);
  });

  test("rank 0 is spmd's one caller, and each job has a heap and modules of its own", async () => {
    const { status, stdout } = await runProject(3, {
      'main.js': `${REQUIRE}
        const run = (data, sharedMemory) => spmd('p.js', { data, sharedMemory });
        Promise.all([run(10 + MYTHREAD), run(20, false)]).then(async (both) => {
          console.log(JSON.stringify([...both, await run(30)]));
        });`,
      'p.js': `${REQUIRE} let calls = 0;
        const a = sharedArray(Int32Array, THREADS);
        module.exports = (data) => [data + MYTHREAD + calls++ + a.local[0]++, upc.cast(a) !== null].join();`,
    });
    expect([status, JSON.parse(stdout)]).toEqual([
      0,
      [
        ['10,true', '11,true', '12,true'],
        ['20,true', '21,false', '22,false'],
        ['30,true', '31,true', '32,true'],
      ],
    ]);
  });

  test('after spmd, a call that needs the other ranks throws', async () => {
    const { status, stdout } = await runProject(2, {
      'main.js': `${REQUIRE}
        spmd('p.js').then(() => {
          for (const call of [barrier, () => sharedArray(Int32Array, 4), () => upc.forall(4, (i) => i, () => {})])
            require('node:assert').throws(call, { code: 'ERR_UPC_COLLECTIVE_MISMATCH' });
          console.log('done');
        });`,
      'p.js': '',
    });
    expect([status, stdout]).toEqual([0, 'done']);
  });

  test("a rank's loops take its share of the cores, and its child processes are no ranks", async () => {
    const body = `
      const { explain, parallelFor } = require('abreast');
      const out = new Float64Array(1e5);
      const [plan] = explain(() => parallelFor(1e5, (i) => (out[i] = Math.sqrt(i))));
      const child = require('node:child_process').execFileSync(process.execPath, ['-p', "require('abreast/upc').THREADS"]);
      console.log(plan.threads <= ${Math.max(1, Math.floor(availableParallelism() / 2))}, Number(child));`;
    const { stdout } = await runProject(2, atTopLevel(body), { flags: ['--bind-to', 'none'] });
    expect(stdout).toBe('true 1\ntrue 1');
  });

  test('a rank that computes or sits idle still serves the others', async () => {
    const body = `
      const [flags, domain] = [sharedArray(Int32Array, 2, { block: 0 }), upc.allAtomicDomainAlloc(Int32Array)];
      if (MYTHREAD === 0) {
        while (Atomics.load(flags.local, 0) < 20);
        while (flags.local[1] < 20) await require('node:timers/promises').setTimeout(5);
        console.log(...flags.local);
      } else for (const i of [0, 1]) for (let k = 0; k < 20; k++) upc.atomicStrict(domain, 'inc', flags.pointer(i));`;
    expect(await runProject(2, atTopLevel(body), { link: 'tcp' })).toMatchObject({ status: 0, stdout: '20 20' });
  });

  test.runIf(freemem() > 2 ** 33)('a transfer of over 2 GB', async () => {
    const body = `
      const n = 2 ** 31 + 4096;
      const places = [0, 2 ** 30 - 1, 2 ** 30, 2 ** 31, n - 1];
      const a = sharedArray(Uint8Array, n, { block: 0 });
      if (MYTHREAD === 1) {
        const source = new Uint8Array(n);
        places.forEach((at, k) => (source[at] = k + 1));
        upc.memput(a, source);
      }
      barrier();
      if (MYTHREAD === 0) console.log(...places.map((at) => a.local[at]));`;
    const launch = { link: 'tcp', env: { ABREAST_HEAP_SIZE: String(2 ** 32) } };
    expect(await runProject(2, atTopLevel(body), launch)).toMatchObject({ status: 0, stdout: '1 2 3 4 5' });
  });

  test('without the addon, the program stops and says how to build it', async () => {
    const env = { ABREAST_MPI_ADDON: 'none.node' };
    const { status, stdout, stderr } = await runProject(2, atTopLevel('console.log(THREADS)'), { env });
    expect([status > 0, stdout, stderr]).toEqual([true, '', expect.stringMatching(/node ".*build-mpi\.mjs"/)]);
  });

  const LONG = 'x'.repeat(200_000);
  test.concurrent.for([
    [atTopLevel, "throw new RangeError('mine')", 1, /rank 1 exited[^]*RangeError: mine/],
    [atTopLevel, 'process.exit(3)', 3, /rank 1 exited with code 3/],
    [atTopLevel, 'process.exit()', 1, /thread 1 is at the end of its program/],
    [atTopLevel, 'globalExit(4)', 4, /rank 1 called globalExit\(4\)/],
    [atTopLevel, 'globalExit()', 0, /^/],
    [atTopLevel, "process.kill(process.pid, 'SIGKILL')", undefined, /rank 1|BAD TERMINATION/],
    [throughSpmd, "throw new RangeError('mine')", 1, /rank 1 failed: RangeError.*: mine/],
    [throughSpmd, 'process.exit()', 1, /rank 1 failed.*before its program had ended/],
    [throughSpmd, 'globalExit(4)', 4, /rank 1 called globalExit\(4\)/],
  ])(
    'ending %# ends the job, names the rank and loses no output',
    async ([project, ending, expected, message], { expect }) => {
      const body = `
      if (MYTHREAD === 0) console.log('x'.repeat(${LONG.length}));
      barrier();
      if (MYTHREAD === 1) { ${ending}; }
      barrier();
      console.log('too far');`;
      const { status, stdout, stderr } = await runProject(2, project(body), { link: 'tcp' });
      if (expected === undefined) expect(status).toBeGreaterThan(0);
      else expect(status, stderr).toBe(expected);
      expect([stdout.startsWith(LONG), stdout.includes('too far')]).toEqual([true, false]);
      expect(stderr + stdout.slice(LONG.length)).toMatch(message);
    },
  );
});
