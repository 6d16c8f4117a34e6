// The runner for Numba. The other end is twin.py.
import path from 'node:path';
import { runTwin, type FindPeer } from './runner';
import { cacheFolder, fileMatching, kernelFiles, outputOf, runnerFile } from './tools';

export const findNumba: FindPeer = () => {
  const version = outputOf('python3', '-c', 'import numba; print(numba.__version__)');
  if (!version) return 'it needs a python3 on PATH that has numba. With conda: conda install -c conda-forge numba';
  return {
    description: `Numba ${version}, parallel, without fastmath or bounds checks`,
    run(name, workload, effort) {
      const file = fileMatching(kernelFiles('.py'), new RegExp(`^@kernel\\s+def ${name}\\(`, 'm'));
      if (file === undefined) return undefined;
      return runTwin(['python3', runnerFile('twin.py'), file], name, workload, effort, {
        NUMBA_NUM_THREADS: String(effort.threads),
        // The number of threads is a constant of the compiled code.
        NUMBA_CACHE_DIR: path.join(cacheFolder, `numba-${effort.threads}`),
        PYTHONPYCACHEPREFIX: path.join(cacheFolder, 'python'),
      });
    },
  };
};
