// Checks the format of the C++, and runs the pool's own tests under the sanitizers.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './shell.mjs';
import { ensureInstalled, program } from './system-packages.mjs';

const cppFilesIn = (/** @type {string} */ folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => /\.(cc|h)$/.test(file))
    .map((file) => `${folder}/${file}`);

ensureInstalled([program('g++'), program('clang-format')]);
run('clang-format', ['--dry-run', '--Werror', ...['native', 'test/native'].flatMap(cppFilesIn)]);

const sources = [...cppFilesIn('native/pool'), ...cppFilesIn('test/native')].filter((file) => file.endsWith('.cc'));
const flags = ['-std=c++17', '-O1', '-g', '-Wall', '-Wextra', '-Werror', '-fno-sanitize-recover=all', '-Inative'];
mkdirSync(join(root, 'out', 'native'), { recursive: true });
for (const sanitizers of ['thread', 'address,undefined']) {
  console.error(`Testing the pool with -fsanitize=${sanitizers}`);
  const test = `out/native/pool-test-${sanitizers.split(',')[0]}`;
  run('g++', [...flags, `-fsanitize=${sanitizers}`, ...sources, '-pthread', '-ldl', '-o', test]);
  run(test, []);
}
