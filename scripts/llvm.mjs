// Finds an LLVM that the addon can link statically.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';

export const MIN_LLVM = 14;
const NEWEST_SUFFIX = 30;
const TARGETS = ['X86', 'AArch64', 'NVPTX'];
const COMPONENTS = ['orcjit', 'passes', 'irreader'];

/** @typedef {{ version: string, includeDir: string, targets: string[], libraries: string[] }} Llvm */

/**
 * `LLVM_CONFIG` if it is set. Otherwise the first that will do of `llvm-config` and, newest first, `llvm-config-N`;
 * then Homebrew's, which is not on the path.
 * @returns {Llvm | undefined}
 */
export function findLlvm() {
  if (process.env.LLVM_CONFIG) return describe(process.env.LLVM_CONFIG);
  let llvm = describe('llvm-config');
  for (let major = NEWEST_SUFFIX; !llvm && major >= MIN_LLVM; major--) llvm = describe(`llvm-config-${major}`);
  return llvm ?? describe('/opt/homebrew/opt/llvm/bin/llvm-config') ?? describe('/usr/local/opt/llvm/bin/llvm-config');
}

/**
 * @param {string} command
 * @returns {Llvm | undefined}
 */
function describe(command) {
  /** One line for each option, or none at all on failure. */
  const ask = (/** @type {string[]} */ ...options) => {
    const { status, stdout } = spawnSync(command, options, { encoding: 'utf8' });
    return status === 0 ? stdout.trimEnd().split('\n') : [];
  };

  const [version, includeDir, built] = ask('--version', '--includedir', '--targets-built');
  if (!version || parseInt(version) < MIN_LLVM) return undefined;
  // Debian ships llvm-config apart from the headers and the static libraries.
  if (!existsSync(join(includeDir, 'llvm-c', 'Core.h'))) return undefined;
  const targets = TARGETS.filter((target) => built.split(' ').includes(target));
  const [archives, system = ''] = ask('--link-static', '--libfiles', '--system-libs', ...COMPONENTS, ...targets);
  if (!archives) return undefined;

  // llvm-config lists what any part of LLVM needs. These serve parts that are not linked, and may not be installed.
  const needed = system.split(' ').filter((library) => library && !/z3|xml2|edit|curl/.test(library));
  return { version, includeDir, targets, libraries: [...archives.split(' '), ...needed.flatMap(selfContained)] };
}

/**
 * On Linux the addon needs only libc and the C++ runtime. native/jit/stand_ins.cc takes the place of terminfo.
 * @param {string} library
 */
function selfContained(library) {
  if (process.platform !== 'linux') return [library];
  if (/tinfo|curses/.test(library)) return [];
  const compressor = /(?:^-l|\/lib)(z|zstd)(?:\.so.*)?$/.exec(library)?.[1];
  return [compressor ? `-l:lib${compressor}.a` : library];
}
