// A folder of a user's, with abreast installed, in which programs and the `abreast` command run.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll } from 'vitest';

export const ROOT = resolve(__dirname, '../..');

export interface Ended {
  status: unknown;
  stdout: string;
  stderr: string;
}

/** It is removed when the file's tests have ended. `packages` are lent by the checkout. */
export function makeProject(packages: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'abreast-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/abreast'));
  for (const name of packages) symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));

  const inherited = Object.entries(process.env).filter(([key]) => !/^(ABREAST_|NODE_DEBUG|FORCE_COLOR)/.test(key));
  const node = (args: string[], env: Record<string, string> = {}) =>
    new Promise<Ended>((done) => {
      const options = { cwd: folder, env: { ...Object.fromEntries(inherited), ...env }, timeout: 100_000 };
      execFile(process.execPath, args, options, (error, stdout, stderr) =>
        done({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
      );
    });
  return {
    folder,
    node,
    abreast: (args: string[], env?: Record<string, string>) => node([join(ROOT, 'dist/cli/main.js'), ...args], env),
    /** Gives the name back. */
    write(name: string, contents: string | Buffer): string {
      writeFileSync(join(folder, name), contents);
      return name;
    },
  };
}
