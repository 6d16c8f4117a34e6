// A runner times one kernel in a process of its own. So no side's spinning threads, heap or type feedback can affect
// another's, and every first call is a real one. The process prints a line of JSON, then the bytes of the outputs.
import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { bytesOf, type TypedArray, type Workload } from '../kernel';

/** A time is the best of at least `runs` runs, repeated for at least `ms`. Other load only ever adds to a time. */
export interface Effort {
  runs: number;
  ms: number;
  threads: number;
}

export interface Timing {
  ms: number;
  /** Which of its forms was fastest, for a side that tries several. */
  variant?: string;
}

export type Result<T extends Timing = Timing> = T & { output: Buffer };

export type Arguments = Pick<Workload, 'inputs' | 'outputs'>;

/** Something else that a programmer might use. */
export interface Peer {
  /** Its version and settings. */
  description: string;
  /** Gives nothing for a kernel that it cannot express. */
  run(name: string, workload: Workload, effort: Effort): Result | undefined;
}

/** Gives a peer that is ready to run, or how to get it. */
export type FindPeer = () => Peer | string;

export function runProcess<T extends Timing>(
  command: string,
  args: (string | number)[],
  options: Pick<SpawnSyncOptions, 'env' | 'input'> = {},
): Result<T> {
  const words = args.map(String);
  const child = spawnSync(command, words, { ...options, stdio: ['pipe', 'pipe', 'inherit'], maxBuffer: Infinity });
  if (child.error || child.status !== 0) {
    const cause = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
    throw new Error(`${[command, ...words].join(' ')} failed (${cause})`);
  }
  const lineEnd = child.stdout.indexOf('\n');
  const timing = JSON.parse(child.stdout.toString('utf8', 0, lineEnd)) as T;
  return { ...timing, output: child.stdout.subarray(lineEnd + 1) };
}

/**
 * Runs a twin in another language as `command kernel runs ms arguments...`. An array's argument is its length in
 * bytes, its type and its role, as in `64:Int32Array:in`. The contents of the inputs go to stdin.
 */
export function runTwin(
  [command, ...first]: string[],
  name: string,
  { inputs, outputs }: Arguments,
  { runs, ms, threads }: Effort,
  env: NodeJS.ProcessEnv = {},
): Result {
  const describe = (role: string) => (value: number | TypedArray) =>
    typeof value === 'number' ? value : `${value.byteLength}:${value.constructor.name}:${role}`;
  return runProcess(
    command,
    [...first, name, runs, ms, ...inputs.map(describe('in')), ...outputs.map(describe('out'))],
    {
      input: Buffer.concat(inputs.flatMap((value) => (typeof value === 'number' ? [] : [bytesOf(value)]))),
      // Unbound, two of OpenMP's spinning threads can land on one core.
      env: { ...process.env, OMP_NUM_THREADS: String(threads), OMP_PROC_BIND: 'spread', ...env },
    },
  );
}
