// The runner for ISPC. It builds a library for each target that this processor has, and ispc.cpp tries them all.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { info, type Simd } from 'abreast';
import { buildProgram, compilerVersion, NEEDS_COMPILER } from './openmp';
import { runTwin, type FindPeer } from './runner';
import { build, cacheFolder, fileMatching, kernelFiles, outputOf, runnerFile } from './tools';

const FLAGS = ['-O3', '--pic', '--woff', '--opt=disable-fma'];

/** The AVX-512 targets go by the names of ISPC 1.17, which later versions also take. */
const TARGETS: Partial<Record<Simd, string[]>> = {
  avx512: ['avx512skx-i32x8', 'avx512skx-i32x16', 'avx512skx-i16x32', 'avx512skx-i8x64'],
  avx2: ['avx2-i64x4', 'avx2-i32x8', 'avx2-i32x16'],
  neon: ['neon-i32x4', 'neon-i32x8'],
};
const OLDEST_TARGETS = ['sse2-i32x4', 'sse2-i32x8'];

export const findIspc: FindPeer = () => {
  const version = outputOf('ispc', '--version')?.match(/\d+\.\d+\.\d+/)?.[0];
  if (!version) return 'it needs ispc on PATH. With conda: conda install -c conda-forge ispc';
  if (!compilerVersion()) return NEEDS_COMPILER;

  const twins = kernelFiles('.ispc');
  const sources = [...twins, runnerFile('twin.isph')];
  const all = path.join(cacheFolder, 'twins.ispc');
  mkdirSync(cacheFolder, { recursive: true });
  writeFileSync(all, twins.map((file) => `#include "${file}"\n`).join(''));

  const modern = info().simdLevels.flatMap((level) => TARGETS[level] ?? []);
  const targets = modern.length > 0 ? modern : OLDEST_TARGETS;
  const libraries = targets.map((target) => {
    const object = build(`${target}.o`, ['ispc', ...FLAGS, `--target=${target}`, all], sources);
    return `${target}=${build(`${target}.so`, ['g++', '-shared', '-Wl,-Bsymbolic', object], [])}`;
  });
  const header = build('twins.h', ['ispc', '--woff', '-O0', `--target=${targets[0]}`, all], sources, '-h');
  const program = buildProgram('ispc', [runnerFile('ispc.cpp')], [header]);
  return {
    description: `ISPC ${version} ${FLAGS.join(' ')}, the best for each kernel of ${targets.join(', ')}`,
    run: (name, ...rest) =>
      fileMatching(twins, new RegExp(`^export .* ${name}\\(`, 'm')) === undefined
        ? undefined
        : runTwin([program], name, ...rest, { BENCH_LIBRARIES: libraries.join('\n') }),
  };
};
