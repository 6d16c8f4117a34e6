// However the addon goes missing, the loops give right results in V8, with one warning.
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { makeProject, ROOT } from './support/project';

const { folder, node, write } = makeProject(['node-gyp-build', 'acorn', 'eslint-scope', '@babel', '@jridgewell']);

const programFor = (library) => `
  const abreast = require('${library}'), promises = require('${library}/promises');
  const n = 1e5, a = Float64Array.from({ length: n }, (_, i) => i), out = new Float64Array(n), add = (p, q) => p + q;
  function all(api, options) {
    return Promise.all([
      api.parallelFor(n, (i) => (out[i] = a[i] + 1), options),
      api.parallelReduce(n, (i) => a[i], add, 0, options),
      api.parallelScan(n, (i) => a[i], add, 0, new Float64Array(n), options),
      api.parallelMap(a, (x) => 2 * x, options),
      api.parallelFilter(a, (x) => x % 2, options),
    ]).then(([, sum, sums, doubled, odd]) => [out[9], sum, sums[n - 1], doubled[9], odd.length].join());
  }
  async function main() {
    // Each of these is hot enough to compile.
    for (const end = Date.now() + 150; Date.now() < end; ) abreast.parallelFor(n, (i) => (out[i] = Math.sin(i)));
    for (const end = Date.now() + 150; Date.now() < end; ) abreast.parallelFor(n, (i) => (out[i] = Math.cos(i)));
    const results = [await all(abreast), await all(promises), await all(promises, { timeout: 1e6, device: 'auto' })];
    console.log(...new Set(results), abreast.toDevice(a).read()[9], abreast.info().llvm);
  }
  main();`;

async function expectV8(cause, file, env = {}) {
  const { status, stdout, stderr } = await node([file], env);
  expect([status, stdout], stderr).toEqual([0, '10,4999950000,4999950000,18,50000 9 undefined\n']);
  expect(stderr.match(/AbreastWarning.*/g)).toEqual([expect.stringMatching(cause)]);
  expect(stderr).toMatch(/Remedy: .*git repository.*external/);
}

test('a package that has only the prebuild of another platform', () => {
  const copy = join(folder, 'node_modules/copy');
  for (const name of ['dist', 'package.json']) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
  mkdirSync(join(copy, 'prebuilds/aix-ppc64'), { recursive: true });
  write('node_modules/copy/prebuilds/aix-ppc64/abreast.napi.node', '');
  return expectV8(`no addon for ${process.platform}-${process.arch}`, write('copy.cjs', programFor('copy')));
});

test('an addon that the system refuses', () => {
  const addon = join(folder, write('abreast.node', Buffer.alloc(4096, 0xcf)));
  return expectV8('did not load.*abreast.node', write('main.cjs', programFor('abreast')), { ABREAST_ADDON: addon });
});

test.each([
  ['cjs', ''],
  ['esm', "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);"],
])("a minified %s bundle, beside an addon of the program's own", (format, js) => {
  mkdirSync(join(folder, 'build/Release'), { recursive: true });
  write('build/Release/other.node', '');
  const outfile = join(folder, 'bundled', format === 'esm' ? 'main.mjs' : 'main.cjs');
  const stdin = { contents: programFor('abreast'), resolveDir: folder };
  buildSync({ stdin, outfile, format, bundle: true, minify: true, platform: 'node', banner: { js } });
  return expectV8('no addon for', outfile);
});
