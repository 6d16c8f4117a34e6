// What the examples share of a command line. A mistake in it, or in a file that it names, ends the process with one line.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { getSystemErrorMap } from 'node:util';

/** The examples run from out/, so their own folder is found from the package's. */
export const inPackage = (file: string): string =>
  path.join(path.dirname(require.resolve('abreast/package.json')), file);

export function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

/** Such as 'no such file or directory'. */
function describe(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

export function attempt<T>(action: () => T, complaint: (cause: string) => string): T {
  try {
    return action();
  } catch (error) {
    fail(complaint(describe(error)));
  }
}

export function readInput(file: string): Buffer {
  return attempt(
    () => readFileSync(file),
    (cause) => `Cannot read ${file}: ${cause}.`,
  );
}

/** By identity rather than by name, which links and case-blind file systems would defeat. */
function isSameFile(a: string, b: string): boolean {
  try {
    const [first, second] = [a, b].map((file) => statSync(file, { bigint: true }));
    return first.dev === second.dev && first.ino === second.ino;
  } catch {
    return false;
  }
}

/** Gives the file's whole path. It never writes over one of `inputs`. */
export function writeOutput(file: string, contents: Buffer | string, inputs: (string | undefined)[] = []): string {
  const input = inputs.find((each) => each !== undefined && isSameFile(each, file));
  if (input) fail(`The result would overwrite ${input}. Choose another file with --out.`);
  attempt(
    () => writeFileSync(file, contents),
    (cause) => `Cannot write ${file}: ${cause}. Choose another file with --out.`,
  );
  return path.resolve(file);
}
