/** Whether an MPI launcher started this process, and the optional addon that is loaded only then. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { upcError } from './errors';
import type { Thread } from './native';

export interface World {
  readonly size: number;
  readonly rank: number;
  /** This rank's share of its host's. */
  readonly cores: number;
}

/** What this rank has asked of MPI: one-sided transfers to other ranks, collectives, and the bytes of both. */
export interface Traffic {
  readonly messages: number;
  readonly collectives: number;
  readonly bytes: number;
}

/** See native/mpi. */
interface Mpi {
  /** A process that exits between `start` and `finish` ends the job, with the status that it last set, or 1. */
  start(): World;
  finish(): void;
  setExitStatus(status: number): void;

  /** Opening and closing are collective. The last two act on the newest job that is open. */
  openJob(heapSize: number, sharesMemory: boolean): void;
  joinJob(heartbeat: () => void): Thread;
  closeJob(): void;

  /** Rank 0 gives a message, and all get it. */
  broadcast(message?: Buffer): Buffer;
  sendToFirst(message: Buffer): void;
  receiveFrom(rank: number): Buffer;
  traffic(): Traffic;
}

/** Open MPI's, MVAPICH's, Hydra's and then Slurm's. Each holds the number of ranks. */
const SIZES = ['OMPI_COMM_WORLD_SIZE', 'MV2_COMM_WORLD_SIZE', 'PMI_SIZE', 'SLURM_STEP_NUM_TASKS'];
/** Other launchers tell only the rank. */
const RANKS = ['PMIX_RANK', 'PMI_RANK', 'PALS_RANKID'];

const ROOT = join(__dirname, '..', '..');

export const mpiAddonFile = (): string =>
  process.env.ABREAST_MPI_ADDON || join(ROOT, 'build', 'mpi', 'abreast-mpi.node');
export const BUILD_MPI = `node ${JSON.stringify(join(ROOT, 'scripts', 'build-mpi.mjs'))}`;

let loaded: Mpi | undefined;

export function mpi(): Mpi {
  if (loaded) return loaded;
  const file = mpiAddonFile();
  const module = { exports: {} };
  try {
    process.dlopen(module, file);
  } catch (cause) {
    const problem = existsSync(file) ? `could not be loaded (${(cause as Error).message})` : 'has not been built';
    const message = `An MPI launcher started this process, but abreast's addon for MPI ${problem}.`;
    throw upcError('ERR_UPC_MPI', `${message} ${remedy()}`);
  }
  return (loaded = module.exports as Mpi);
}

function remedy(): string {
  return `With the launcher's mpicxx on the PATH, run:\n\n  ${BUILD_MPI}\n\nTo run separate copies, set ABREAST_MPI=0.`;
}

export function isSwitchedOff(name: string): boolean {
  return ['0', 'false'].includes(process.env[name]?.trim() ?? '');
}

/** Starts MPI, if this is the main thread of a process that a launcher started. */
export function startUnderLauncher(): World | undefined {
  const { env } = process;
  if (!isMainThread || isSwitchedOff('ABREAST_MPI')) return undefined;
  const sizeName = SIZES.find((name) => env[name]);
  const size = sizeName && Number(env[sizeName]);
  if (size === 1 || (!size && !RANKS.some((name) => env[name]))) return undefined;
  const world = mpi().start();
  // A library that does not understand the launcher takes each process for a job of its own.
  if (size && world.size !== size) {
    mpi().finish();
    const message = `${sizeName} is ${size}, but the MPI library of abreast's addon sees ${world.size} ranks.`;
    throw upcError('ERR_UPC_MPI', `${message} ${remedy()}`);
  }
  // Child processes inherit the launcher's variables, but are no ranks.
  env.ABREAST_MPI = '0';
  return world;
}
