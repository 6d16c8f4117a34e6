// Turns a kernel's IR into a library that a sanitizer can see into, with LLVM's own `opt` and `llc`.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findLlvm } from './llvm.mjs';
import { fail, run } from './shell.mjs';
import { ensureInstalled, program } from './system-packages.mjs';

/**
 * @param {string} triple
 * @returns {(source: string, sanitizer: 'thread' | 'address') => string} Gives the path of the library.
 */
export function instrumenter(triple) {
  const llvm = findLlvm() ?? fail('There is no LLVM. See docs/building.md.');
  const major = parseInt(llvm.version);
  const [opt, llc] = ['opt', 'llc'].map((tool) => join(dirname(llvm.includeDir), 'bin', tool));
  ensureInstalled([opt, llc].map((tool) => program(tool, `llvm-${major}`)));

  // The sanitizers pass over masked and wide accesses. For a CPU that has none, these passes split them into elements.
  const splitting = `function(sroa,scalarize-masked-mem-intrin,scalarizer${major < 17 ? '' : '<load-store>'})`;
  const flags = [`-mtriple=${triple}`, ...(major < 17 ? ['-scalarize-load-store'] : [])];
  const passes = { thread: 'tsan-module,function(tsan)', address: major < 16 ? 'asan-module' : 'asan' };

  return (source, sanitizer) => {
    const stem = source.replace(/\.ll$/, `-${sanitizer}`);
    const ir = readFileSync(source, 'utf8')
      // The addon replaces each call of these by its operand.
      .replace(/^declare (.+) (@opaque\.\w+)\(.*/gm, 'define internal $1 $2($1 %x) {\n  ret $1 %x\n}')
      .replace(/^(define .*) \{$/gm, `$1 sanitize_${sanitizer} {`);
    writeFileSync(`${stem}.in`, ir);
    run(opt, [...flags, `-passes=${splitting},${passes[sanitizer]}`, `${stem}.in`, '-o', `${stem}.bc`]);
    run(llc, ['-O0', '-mcpu=native', '-relocation-model=pic', '-filetype=obj', `${stem}.bc`, '-o', `${stem}.o`]);
    run('g++', ['-shared', `${stem}.o`, '-o', `${stem}.so`]);
    return `${stem}.so`;
  };
}
