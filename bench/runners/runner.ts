// A runner times one kernel in a process of its own. So no side's spinning threads, heap or type feedback can affect
// another's, and every first call is a real one. The process prints a line of JSON, then the bytes of the outputs.
import { spawnSync, type SpawnSyncOptions } from 'node:child_process';

/** A time is the best of at least MIN_RUNS runs, repeated for at least MIN_MS. Other load only ever adds to a time. */
export const MIN_RUNS = 5;
export const MIN_MS = 500;

export interface Timing {
  ms: number;
}

export type Result<T extends Timing = Timing> = T & { output: Buffer };

export function runProcess<T extends Timing>(
  command: string,
  args: string[],
  options: Pick<SpawnSyncOptions, 'env' | 'input'> = {},
): Result<T> {
  const child = spawnSync(command, args, { ...options, stdio: ['pipe', 'pipe', 'inherit'], maxBuffer: Infinity });
  if (child.error || child.status !== 0) {
    const cause = child.error?.message ?? child.signal ?? `exit code ${child.status}`;
    throw new Error(`${[command, ...args].join(' ')} failed (${cause})`);
  }
  const lineEnd = child.stdout.indexOf('\n');
  const timing = JSON.parse(child.stdout.toString('utf8', 0, lineEnd)) as T;
  return { ...timing, output: child.stdout.subarray(lineEnd + 1) };
}
