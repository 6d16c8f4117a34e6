// Packs abreast, and uses the tarball as a user would, outside the checkout.
// Usage: npm run test:package -- [--fresh] [--git] [--node <path of another node>]...
//   --fresh  Pack a fresh clone of the last commit, not this checkout. It builds everything anew.
//   --git    Also install that commit from a git URL, which builds it again.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { root, runTool } from './shell.mjs';
import { setUp } from './steps.mjs';

const MOST_BYTES = 20e6;

const LOOP = `
  const out = new Float64Array(1000);
  const [plan] = abreast.explain(() => abreast.parallelFor(1000, (i) => (out[i] = Math.sin(i))));
  const isRight = out.every((value, i) => value === Math.sin(i));
  console.log(plan.engine, plan.parallel, isRight, typeof promises.parallelFor, typeof crossCheck, THREADS);`;
const PROGRAMS = {
  'main.cjs': `const abreast = require('abreast'), promises = require('abreast/promises');
    const { crossCheck } = require('abreast/testing'), { THREADS } = require('abreast/upc'); ${LOOP}`,
  'main.mjs': `import * as abreast from 'abreast'; import * as promises from 'abreast/promises';
    import { crossCheck } from 'abreast/testing'; import { THREADS } from 'abreast/upc'; ${LOOP}`,
  'upc.mjs': `import { allReduce } from 'abreast/upc'; export default () => allReduce(1);`,
};

const { values: options } = parseArgs({
  options: { fresh: { type: 'boolean' }, git: { type: 'boolean' }, node: { type: 'string', multiple: true } },
});
const scratch = mkdtempSync(join(tmpdir(), 'abreast-package-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/**
 * @param {string} cwd
 * @param {string[]} command
 */
function outputOf(cwd, [command, ...args], env = process.env) {
  return execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
}

function pack() {
  const source = options.fresh ? join(scratch, 'clone') : root;
  if (options.fresh) outputOf(scratch, ['git', 'clone', '--quiet', root, source]);
  const name = outputOf(source, ['npm', 'pack', '--loglevel=warn', '--pack-destination', scratch]).split('\n').at(-1);
  const tarball = join(scratch, String(name));
  const { size } = statSync(tarball);
  console.log(`The tarball has ${(size / 1e6).toFixed(1)} MB`);
  assert.ok(size < MOST_BYTES);
  return tarball;
}

/**
 * @param {string} name
 * @param {string[]} what
 */
function installAndUse(name, what) {
  const project = join(scratch, name);
  mkdirSync(project);
  for (const [file, text] of Object.entries({ 'package.json': '{}', ...PROGRAMS }))
    writeFileSync(join(project, file), text);
  outputOf(project, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', ...what]);

  for (const node of [process.execPath, ...(options.node ?? [])]) {
    // With nothing on the PATH, there is no compiler and no LLVM to be found.
    const use = (/** @type {string[]} */ ...args) => outputOf(project, [node, ...args], { PATH: project });
    const command = (/** @type {string[]} */ ...args) =>
      JSON.parse(use('node_modules/.bin/abreast', ...args, '--json'));
    for (const file of ['main.cjs', 'main.mjs']) assert.equal(use(file), 'cpu true true function function 1');
    assert.equal(command('doctor').checks.selfTest.status, 'ok');
    assert.equal(command('verify', 'main.mjs').loops[0].compared, 1);
    assert.deepEqual(command('run', '-n', '2', 'upc.mjs').results, [2, 2]);
    if (node === process.execPath) assert.ok(command('bench', '--check', 'saxpy').ok);
    console.log(`Installed from ${name}, it works on Node ${use('--version')}`);
  }
  return project;
}

/** With no other types than Node's, and with the package's own declarations checked. */
function checkTypes(/** @type {string} */ project) {
  const files = ['api.cts', 'api.mts'].map((name) => join(project, name));
  for (const file of files) copyFileSync(join(root, 'test', 'types', 'api.ts'), file);
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022', '--skipDefaultLibCheck'];
  flags.push('--types', 'node', '--typeRoots', join(root, 'node_modules', '@types'));
  console.log(
    outputOf(project, [process.execPath, join(root, 'node_modules', '.bin', 'tsc'), ...flags, ...files]) ||
      'Its types are exact',
  );
}

setUp();
const tarball = pack();
runTool('publint', ['run', '--strict', tarball]);
runTool('attw', ['--format', 'table-flipped', '--no-emoji', tarball]);
checkTypes(installAndUse('tarball', ['--ignore-scripts', tarball]));
if (options.git) installAndUse('git', [`git+${pathToFileURL(root)}`]);
