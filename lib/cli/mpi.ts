/** Whether `abreast run --mpi` can work here. */
import { existsSync } from 'node:fs';
import { BUILD_MPI, mpiAddonFile } from '../upc/mpi';
import { versionOf } from './programs';

export type Mpi = { readonly launcher: string[]; readonly version: string } | { problem: string; remedy: string };

export function findMpi(): Mpi {
  const launcher = (process.env.MPIRUN?.trim() || 'mpirun').split(/\s+/);
  const version = versionOf(launcher[0]);
  if (version === undefined) {
    const install = 'install an MPI library (on Debian: sudo apt-get install g++ openmpi-bin libopenmpi-dev)';
    return { problem: `${launcher[0]} was not found`, remedy: `${install} or set MPIRUN, then run: ${BUILD_MPI}` };
  }
  if (!existsSync(mpiAddonFile()))
    return {
      problem: "abreast's addon for MPI has not been built",
      remedy: `with mpicxx on the PATH, run: ${BUILD_MPI}`,
    };
  return { launcher, version };
}
