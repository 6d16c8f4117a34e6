// Checks the format of the C++. Then runs the pool's own tests, and generated code on the pool, under the sanitizers.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { instrumenter } from './instrument.mjs';
import { root, run, runTool } from './shell.mjs';
import { setUp } from './steps.mjs';
import { ensureInstalled, program } from './system-packages.mjs';

const cppFilesIn = (/** @type {string} */ folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(cc|h)$/.test(file))
    .map((file) => `${folder}/${file}`);

setUp();
ensureInstalled([program('g++'), program('clang-format')]);
run('clang-format', ['--dry-run', '--Werror', ...['native', 'test/native'].flatMap(cppFilesIn)]);

const out = join(root, 'out', 'native');
rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });
runTool('tsx', ['test/native/record.ts', out]);
const kernels = readdirSync(out)
  .filter((file) => file.endsWith('.ll'))
  .map((file) => join(out, file));
const instrument = instrumenter(execFileSync('g++', ['-dumpmachine'], { encoding: 'utf8' }).trim());

const sources = ['native/pool', 'native/pgas', 'test/native']
  .flatMap(cppFilesIn)
  .filter((file) => file.endsWith('.cc'));
const flags = ['-std=c++17', '-O1', '-g', '-Wall', '-Wextra', '-Werror', '-fno-sanitize-recover=all', '-Inative'];
for (const sanitizer of /** @type {const} */ (['thread', 'address'])) {
  const checks = `-fsanitize=${sanitizer === 'address' ? 'address,undefined' : sanitizer}`;
  console.error(`Testing the pool, the safepoints, UPC and ${kernels.length} generated kernels with ${checks}`);
  const test = join(out, `test-${sanitizer}`);
  run('g++', [...flags, checks, ...sources, '-pthread', '-ldl', '-rdynamic', '-o', test]);
  const replays = kernels.flatMap((kernel) => [instrument(kernel, sanitizer), kernel.replace(/ll$/, 'launch')]);
  run(test, replays);
}
