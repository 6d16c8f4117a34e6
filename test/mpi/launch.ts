// Starts MPI jobs, for the tests and the benchmark. MPIRUN names another launcher, such as MPICH's.
import { execFile, spawnSync } from 'node:child_process';

export const MPIRUN = process.env.MPIRUN || 'mpirun';

/** Over `tcp`, ranks share no memory, and MPI's messages go through the loopback interface. */
export type Link = 'shared memory' | 'tcp';

const COMMON = {
  OMPI_ALLOW_RUN_AS_ROOT: '1',
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: '1',
  OMPI_MCA_rmaps_base_oversubscribe: '1',
  NO_COLOR: '1',
};

const TCP = {
  ABREAST_SHARED_MEMORY: '0',
  OMPI_MCA_btl: 'self,tcp',
  OMPI_MCA_btl_tcp_if_include: 'lo',
  MPIR_CVAR_NOLOCAL: '1',
  UCX_TLS: 'self,tcp',
  UCX_NET_DEVICES: 'lo',
  FI_PROVIDER: 'tcp',
  FI_TCP_IFACE: 'lo',
};

export interface Launch {
  link?: Link;
  env?: Record<string, string>;
  cwd?: string;
  /** What comes before the launcher, and its flags. */
  prefix?: string[];
  flags?: string[];
}

export interface Ended {
  /** Null if it had to be killed. */
  status: number | null;
  stdout: string;
  stderr: string;
}

export const isOpenMpi = (): boolean =>
  /Open ?(?:MPI|RTE)/.test(spawnSync(MPIRUN, ['--version'], { encoding: 'utf8' }).stdout ?? '');

export function mpirun(ranks: number, command: string[], launch: Launch = {}): Promise<Ended> {
  const { link, cwd, prefix = [], flags = [] } = launch;
  const inherited = Object.entries(process.env).filter(([key]) => !/^(?:NODE_DEBUG|FORCE_COLOR)/.test(key));
  const env = { ...Object.fromEntries(inherited), ...COMMON, ...(link === 'tcp' && TCP), ...launch.env };
  const [file, ...args] = [...prefix, MPIRUN, ...flags, '-n', String(ranks), ...command];
  return new Promise((resolve) => {
    const child = execFile(file, args, { env, cwd, timeout: 110_000 }, (_, stdout, stderr) =>
      resolve({ status: child.killed ? null : child.exitCode, stdout: stdout.trim(), stderr }),
    );
  });
}
