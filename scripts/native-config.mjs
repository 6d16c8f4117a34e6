// The one description of the addon's build. binding.gyp and CMakeLists.txt both read it:
// `node scripts/native-config.mjs <list> [--raw]` prints one of the lists below, an item to a line.
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { findLlvm, MIN_LLVM } from './llvm.mjs';
import { fail, root } from './shell.mjs';

const require = createRequire(import.meta.url);

function llvm() {
  return findLlvm() ?? fail(`LLVM ${MIN_LLVM} or later was not found. Run \`npm run build\`, or set LLVM_CONFIG.`);
}

/** @type {Record<string, () => string[]>} */
const lists = {
  sources: () =>
    readdirSync(join(root, 'native'), { recursive: true, encoding: 'utf8' })
      // scripts/build-mpi.mjs makes an addon of its own from that folder.
      .filter((file) => file.endsWith('.cc') && !file.startsWith('mpi/'))
      .map((file) => `native/${file}`)
      .sort(),

  defines: () => [
    'NAPI_VERSION=8',
    'NAPI_CPP_EXCEPTIONS',
    'NODE_ADDON_API_CPP_EXCEPTIONS_ALL',
    // A worker that is being terminated cannot take an exception, and that must not end the process.
    'NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS',
    ...llvm().targets.map((target) => `ABREAST_TARGET_${target.toUpperCase()}`),
  ],

  cflags: () => [
    ...['-std=c++17', '-O2', '-fexceptions', '-fvisibility=hidden', '-ffunction-sections', '-Wall', '-Wextra'],
    ...(process.env.ABREAST_WERROR ? ['-Werror'] : []),
    `-isystem${llvm().includeDir}`,
    `-isystem${dirname(require.resolve('node-addon-api'))}`,
  ],

  // LLVM's symbols are hidden, so that it cannot clash with another LLVM in the process. The addon is never unloaded,
  // because the pool's threads outlive the worker thread that loaded it.
  ldflags: () =>
    process.platform === 'darwin'
      ? ['-Wl,-dead_strip', '-Wl,-exported_symbol,_napi_register_module_v*', '-Wl,-exported_symbol,_node_api_module_*']
      : [
          `-Wl,--version-script=${join(root, 'native', 'exports.map')}`,
          ...['-Wl,-z,nodelete', '-Wl,--gc-sections', '-Wl,--as-needed', '-pthread'],
        ],

  libraries: () => llvm().libraries,
};

// gyp splits its input as a shell would, and then make hands each flag to a real one.
const quoteTwice = (/** @type {string} */ item) => (item.includes(' ') ? `"'${item}'"` : item);

const [name, format] = process.argv.slice(2);
for (const item of lists[name]()) console.log(format === '--raw' ? item : quoteTwice(item));
