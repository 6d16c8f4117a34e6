// Finds the twins' sources and compilers, and keeps what they build.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import path from 'node:path';

const benchFolder = path.join(path.dirname(require.resolve('abreast/package.json')), 'bench');

/** Under out/, beside the compiled benchmark. An installed package may be read-only, so `abreast bench` names another. */
export const cacheFolder = process.env.BENCH_CACHE ?? path.join(__dirname, 'cache');

export const runnerFile = (name: string) => path.join(benchFolder, 'runners', name);

export function kernelFiles(extension: string): string[] {
  const folder = path.join(benchFolder, 'kernels');
  return readdirSync(folder)
    .filter((file) => file.endsWith(extension))
    .map((file) => path.join(folder, file));
}

/** What a command prints, or nothing if it is missing or fails. */
export function outputOf(command: string, ...args: string[]): string | undefined {
  const { status, stdout } = spawnSync(command, args, { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

export function fileMatching(files: string[], pattern: RegExp): string | undefined {
  return files.find((file) => pattern.test(readFileSync(file, 'utf8')));
}

/** The file that `command -o file` makes. It is made again only if the command, its version or a source changes. */
export function build(name: string, [command, ...args]: string[], sources: string[], option = '-o'): string {
  const hash = createHash('sha256').update(JSON.stringify([args, outputOf(command, '--version')]));
  for (const source of sources) hash.update(readFileSync(source));
  const file = path.join(cacheFolder, `${hash.digest('hex').slice(0, 12)}-${name}`);
  if (!existsSync(file)) {
    mkdirSync(cacheFolder, { recursive: true });
    const unfinished = path.join(cacheFolder, `${process.pid}-${name}`);
    execFileSync(command, [...args, option, unfinished], { stdio: ['ignore', 2, 2] });
    renameSync(unfinished, file);
  }
  return file;
}
