// Installs what the tests and benchmarks of MPI need, and builds the optional addon.
import { run, succeeds } from './shell.mjs';
import { ensureInstalled, program } from './system-packages.mjs';

if (process.platform === 'linux') {
  ensureInstalled([
    program('g++'),
    program('mpirun', 'openmpi-bin'),
    program(process.env.MPICXX || 'mpicxx', 'libopenmpi-dev'),
    { name: 'ip', present: () => succeeds('ip', ['-V']), apt: ['iproute2'] },
  ]);
  run(process.execPath, ['scripts/build-mpi.mjs']);
}
