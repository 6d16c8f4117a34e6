/** Finding and running other programs. */
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isatty } from 'node:tty';
import { UsageError, type Output } from './output';

export const ROOT = join(__dirname, '..', '..');

export function findProgram(file: string): string {
  try {
    return require.resolve(resolve(file));
  } catch {
    throw new UsageError(`There is no program ${resolve(file)}`);
  }
}

/** The first line that `command --version` prints, if the command is there. */
export function versionOf(command: string): string | undefined {
  const { status, stdout } = spawnSync(command, ['--version'], { encoding: 'utf8' });
  return status === 0 ? stdout.split('\n')[0] : undefined;
}

/** Lends an empty file, through which another process can report while the user's program has its output. */
export async function withScratchFile<T>(use: (file: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(resolve(tmpdir(), 'abreast-'));
  try {
    writeFileSync(join(folder, 'report'), '');
    return await use(join(folder, 'report'));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

interface ProcessOptions extends Output {
  readonly env?: NodeJS.ProcessEnv;
}

/** Gives the exit status as a shell would. With `json`, the output goes to standard error. */
export async function runProcess(command: string, args: string[], { json, env }: ProcessOptions = {}): Promise<number> {
  const child = spawn(command, args, { stdio: [0, json ? 2 : 1, 2], env: { ...process.env, ...env } });
  // A terminal sends Ctrl-C to the child as well, and this process stays to report on it.
  const wait = (): void => {};
  const forward = (signal: NodeJS.Signals): void => void child.kill(signal);
  process.on('SIGINT', isatty(0) ? wait : forward).on('SIGTERM', forward);
  try {
    const [status, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
    return status ?? 128 + constants.signals[signal];
  } finally {
    process.off('SIGINT', wait).off('SIGINT', forward).off('SIGTERM', forward);
  }
}
