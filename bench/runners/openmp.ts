// The runner for C++ with OpenMP. The other end is openmp.cpp.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { bytesOf, type Workload } from '../kernel';
import { MIN_MS, MIN_RUNS, runProcess, type Result } from './runner';

/** Without contraction, since a fused multiply-add would not give JavaScript's bits. */
const FLAGS = ['-O3', '-march=native', '-fopenmp', '-ffp-contract=off'];

const benchFolder = path.join(path.dirname(require.resolve('abreast/package.json')), 'bench');
const program = path.join(__dirname, 'openmp-kernels');

/** Builds every C++ kernel for this processor. Returns the compiler's version and flags. */
export function buildOpenMP(): string {
  const version = spawnSync('g++', ['-dumpfullversion'], { encoding: 'utf8' });
  if (version.status !== 0) throw new Error('The benchmark needs g++ with OpenMP. On Debian: sudo apt-get install g++');
  const kernels = readdirSync(path.join(benchFolder, 'kernels')).filter((file) => file.endsWith('.cpp'));
  const sources = ['runners/openmp.cpp', 'runners/bandwidth.cpp', ...kernels.map((file) => `kernels/${file}`)];
  execFileSync('g++', [...FLAGS, ...sources, '-o', program], { cwd: benchFolder, stdio: 'inherit' });
  return `g++ ${version.stdout.trim()} ${FLAGS.join(' ')}`;
}

export function runOpenMP(
  name: string,
  { inputs, outputs }: Pick<Workload, 'inputs' | 'outputs'>,
  threads: number,
): Result {
  const values = [...inputs, ...outputs];
  const args = values.map((value) => (typeof value === 'number' ? value : value.byteLength));
  return runProcess(program, [name, MIN_RUNS, MIN_MS, ...args].map(String), {
    input: Buffer.concat(values.flatMap((value) => (typeof value === 'number' ? [] : [bytesOf(value)]))),
    env: { ...process.env, OMP_NUM_THREADS: String(threads) },
  });
}
