// The steps from a fresh clone to a working library. Each returns at once if its result is up to date.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname, join } from 'node:path';
import { findLlvm, MIN_LLVM } from './llvm.mjs';
import { fail, root, run, runTool, succeeds } from './shell.mjs';
import { ensureInstalled, program } from './system-packages.mjs';

/** @typedef {{ packages: Record<string, { version?: string, optional?: boolean }> }} Lock */

const at = (/** @type {string} */ path) => join(root, path);

export function setUp() {
  installPackages();
  buildAddon();
  whenStale('dist/.stamp', ['lib', 'tsconfig.json', 'package-lock.json'], () => {
    console.error('Compiling lib/');
    // The output of a source that has moved would shadow its new place.
    rmSync(at('dist'), { recursive: true, force: true });
    runTool('tsc', ['-p', 'tsconfig.json']);
  });
}

/** The folder that holds `include/node`, if Node came with its headers. node-gyp would otherwise download them. */
function localNodeDir() {
  const candidates = [process.env.npm_config_nodedir, dirname(dirname(process.execPath))];
  return candidates.find((dir) => dir && existsSync(join(dir, 'include', 'node', 'node_api.h')));
}

function installPackages() {
  const packagesOf = (/** @type {string} */ file) =>
    existsSync(at(file)) ? /** @type {Lock} */ (JSON.parse(readFileSync(at(file), 'utf8'))).packages : {};
  const installed = packagesOf('node_modules/.package-lock.json');
  const complete = Object.entries(packagesOf('package-lock.json')).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
  if (complete) return;
  console.error('Installing npm packages');
  run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund']);
}

function buildAddon() {
  let llvm = findLlvm();
  if (!llvm && process.env.LLVM_CONFIG) {
    fail(`LLVM_CONFIG is ${process.env.LLVM_CONFIG}, which is not LLVM ${MIN_LLVM} or later with static libraries.`);
  }
  const inputs = ['native', 'binding.gyp', 'scripts/native-config.mjs'];
  const settings = () => JSON.stringify([llvm, process.env.ABREAST_WERROR]);
  if (existsSync(at('build/Release/abreast.node')) && !isStale('build/.stamp', inputs, settings())) return;

  const [compiler, ...flags] = (process.env.CXX || 'g++').split(' ');
  const canLink = (/** @type {string[]} */ libraries) =>
    succeeds(compiler, [...flags, '-shared', '-x', 'c++', devNull, '-o', devNull, ...libraries]);
  ensureInstalled([
    program(compiler, 'g++'),
    program('make'),
    program('python3'),
    {
      name: `LLVM ${MIN_LLVM} or later`,
      present: () => (llvm ??= findLlvm()) !== undefined,
      apt: ['llvm-dev'],
      brew: 'llvm',
    },
    {
      // Debian's LLVM packages do not depend on all of them.
      name: 'the libraries that LLVM links',
      present: () => llvm !== undefined && canLink(llvm.libraries.filter((library) => library.startsWith('-l'))),
      apt: ['zlib1g-dev', 'libzstd-dev'],
      brew: 'zstd',
    },
  ]);
  stamped('build/.stamp', settings(), () => {
    console.error(`Building the addon with LLVM ${llvm?.version}`);
    const nodeDir = localNodeDir();
    // Unlike `rebuild`, this keeps the object files that are still good.
    runTool('node-gyp', ['configure', 'build', '--jobs=max', '--silent', ...(nodeDir ? [`--nodedir=${nodeDir}`] : [])]);
  });
}

/**
 * Runs `build` unless it has succeeded since the inputs last changed.
 * @param {string} stamp
 * @param {string[]} inputs Files and folders.
 * @param {() => void} build
 */
export function whenStale(stamp, inputs, build) {
  if (isStale(stamp, inputs, '')) stamped(stamp, '', build);
}

/**
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {string} settings
 */
function isStale(stamp, inputs, settings) {
  if (!existsSync(at(stamp)) || readFileSync(at(stamp), 'utf8') !== settings) return true;
  const built = statSync(at(stamp)).mtimeMs;
  return inputs.some((input) => lastChange(at(input)) > built);
}

/**
 * The stamp bears the time at which the build began, so that an edit made meanwhile is not missed.
 * @param {string} stamp
 * @param {string} settings
 * @param {() => void} build
 */
function stamped(stamp, settings, build) {
  const began = new Date();
  rmSync(at(stamp), { force: true });
  build();
  mkdirSync(dirname(at(stamp)), { recursive: true });
  writeFileSync(at(stamp), settings);
  utimesSync(at(stamp), began, began);
}

/**
 * A folder's own time counts too, since that is what a deletion changes.
 * @param {string} path
 * @returns {number}
 */
function lastChange(path) {
  const stats = statSync(path);
  const entries = stats.isDirectory() ? readdirSync(path) : [];
  return Math.max(stats.mtimeMs, ...entries.map((entry) => lastChange(join(path, entry))));
}
