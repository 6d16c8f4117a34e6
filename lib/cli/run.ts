/** `abreast run`: starts job.ts, once or on each rank. */
import { readFileSync } from 'node:fs';
import { machine } from '../dispatch/machine';
import { findMpi } from './mpi';
import { printJson, type Output } from './output';
import { findProgram, runProcess, withScratchFile } from './programs';

export interface RunOptions extends Output {
  readonly threads?: number;
  readonly mpi?: boolean;
  readonly data?: unknown;
}

/** It goes on the command line, which is all that every launcher passes to other hosts. */
export interface Order extends RunOptions {
  readonly program: string;
  /** With `json`, where the results go. */
  readonly resultsFile: string;
}

function launcherFor({ mpi, threads = machine().cores }: RunOptions): string[] {
  if (!mpi) return [];
  const found = findMpi();
  if ('remedy' in found) throw new Error(`MPI cannot be used, because ${found.problem}. Remedy: ${found.remedy}`);
  return [...found.launcher, '-n', String(threads)];
}

export function run(file: string, args: string[], options: RunOptions): Promise<number> {
  const program = findProgram(file);
  const [command, ...start] = [...launcherFor(options), process.execPath, require.resolve('./job')];
  return withScratchFile(async (resultsFile) => {
    const order: Order = { ...options, program, resultsFile };
    const status = await runProcess(command, [...start, JSON.stringify(order), ...args], options);
    const results: unknown = JSON.parse(readFileSync(resultsFile, 'utf8') || 'null');
    if (options.json) printJson({ ok: status === 0, status, results });
    return status;
  });
}
