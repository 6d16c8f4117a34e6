// Builds the optional addon that runs abreast/upc over MPI. It needs `mpicxx`, or the wrapper that MPICXX names, and
// Node's headers. Users run it in the installed package, so it imports no other script.
// Usage: node scripts/build-mpi.mjs [the file to make]
import { execFile, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const root = fileURLToPath(new URL('..', import.meta.url));
const target = resolve(process.argv[2] ?? join(root, 'build', 'mpi', 'abreast-mpi.node'));
const compiler = process.env.MPICXX || 'mpicxx';

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(message);
  process.exit(1);
}

if (process.platform !== 'linux') fail("abreast's addon for MPI needs Linux.");
if (spawnSync(compiler, ['--version']).status !== 0) {
  fail(`${compiler} does not run. Install an MPI library and a C++ compiler, or set MPICXX. On Debian:

  sudo apt-get install g++ openmpi-bin libopenmpi-dev
`);
}
const headers =
  [process.env.npm_config_nodedir, dirname(dirname(process.execPath))]
    .map((folder) => folder && join(folder, 'include', 'node'))
    .find((folder) => folder && existsSync(join(folder, 'node_api.h'))) ??
  fail("Node's headers were not found. Set npm_config_nodedir to the folder that holds include/node.");

const sourcesIn = (/** @type {string} */ folder) =>
  readdirSync(join(root, 'native', folder))
    .filter((file) => file.endsWith('.cc') && !['thread_transport.cc', 'layout_arrays.cc'].includes(file))
    .map((file) => `${folder}/${file}`);
const sources = ['addon/pgas_thread.cc', 'pool/cores.cc', ...sourcesIn('mpi'), ...sourcesIn('pgas')];

const flags = [
  ...['-std=c++17', '-O2', '-fPIC', '-pthread', '-fvisibility=hidden', '-Wall', '-Wextra'],
  ...(process.env.ABREAST_WERROR ? ['-Werror'] : []),
  ...['-DNAPI_VERSION=8', '-DNAPI_CPP_EXCEPTIONS', '-DNODE_ADDON_API_CPP_EXCEPTIONS_ALL'],
  '-DNODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
  `-I${join(root, 'native')}`,
  `-isystem${headers}`,
  `-isystem${dirname(createRequire(import.meta.url).resolve('node-addon-api'))}`,
];

const objects = `${target}.objects`;
const objectOf = (/** @type {string} */ source) => join(objects, `${source.replace('/', '-')}.o`);
const read = (/** @type {string} */ file) => (existsSync(file) ? readFileSync(file, 'utf8') : '');
const changedAt = (/** @type {string} */ file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;

// `-show` prints the wrapper's own flags, and so tells one MPI library from another.
const shown = spawnSync(compiler, ['-show'], { encoding: 'utf8' }).stdout;
const settings = JSON.stringify([flags, shown]);
const stamp = join(objects, 'settings');

/** The compiler leaves a rule for make beside each object, which lists what it read. */
function isStale(/** @type {string} */ source) {
  const object = objectOf(source);
  const [, ...inputs] = read(`${object}.d`).match(/(?:\\ |[^\s\\])+/g) ?? [];
  const isNewer = (/** @type {string} */ input) => changedAt(input.replaceAll('\\ ', ' ')) > changedAt(object);
  return read(stamp) !== settings || !existsSync(object) || inputs.length === 0 || inputs.some(isNewer);
}

async function run(/** @type {string[]} */ args) {
  const { stderr } = await promisify(execFile)(compiler, args).catch((error) => fail(error.message));
  process.stderr.write(stderr);
}

const stale = sources.filter(isStale);
if (stale.length > 0 || !existsSync(target) || sources.some((each) => changedAt(objectOf(each)) > changedAt(target))) {
  console.error('Building the addon for MPI');
  mkdirSync(objects, { recursive: true });
  const compileRest = async () => {
    for (let source; (source = stale.shift());) {
      const object = objectOf(source);
      await run([...flags, '-MMD', '-MF', `${object}.d`, '-c', join(root, 'native', source), '-o', object]);
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, compileRest));
  writeFileSync(stamp, settings);
  // It is never unloaded, as MPI and its threads outlive a worker that loaded it.
  const linking = [
    '-shared',
    '-pthread',
    '-Wl,-z,nodelete',
    `-Wl,--version-script=${join(root, 'native/exports.map')}`,
  ];
  // Not every wrapper records where its library is.
  for (const [, folder] of shown.matchAll(/\s-L(\S+)/g)) linking.push(`-Wl,-rpath,${folder}`);
  await run([...linking, ...sources.map(objectOf), '-ldl', '-o', `${target}.new`]);
  renameSync(`${target}.new`, target);
}
