// The runner for C++ with OpenMP. The other end is openmp.cpp.
import path from 'node:path';
import { runTwin, type FindPeer } from './runner';
import { build, kernelFiles, outputOf, runnerFile } from './tools';

/**
 * Without contraction, since a fused multiply-add would not give JavaScript's bits. The last two change no result,
 * and let g++ use vectors for square roots and choices.
 */
const FLAGS = ['-O3', '-march=native', '-fopenmp', '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math'];

export const NEEDS_COMPILER = 'it needs g++ with OpenMP. On Debian: sudo apt-get install g++';

export const compilerVersion = () => outputOf('g++', '-dumpfullversion');

/** Builds a program for this processor that can time the kernels in `sources`. `headers` are those made for them. */
export function buildProgram(name: string, sources: string[], headers: string[] = []): string {
  const included = headers.flatMap((header) => ['-include', header]);
  const objects = [runnerFile('openmp.cpp'), ...sources].map((source, k) =>
    build(
      `${path.parse(source).name}.o`,
      ['g++', ...FLAGS, ...(k > 0 ? included : []), '-c', source],
      [source, runnerFile('openmp.h')],
    ),
  );
  return build(name, ['g++', '-fopenmp', ...objects, '-ldl'], []);
}

export const findOpenMP: FindPeer = () => {
  const version = compilerVersion();
  if (!version) return NEEDS_COMPILER;
  const program = buildProgram('openmp', kernelFiles('.cpp'));
  return { description: `g++ ${version} ${FLAGS.join(' ')}`, run: (...call) => runTwin([program], ...call) };
};
