// Runs a program as a user would: from a file of its own, in a project that has abreast installed.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

export interface ScriptOptions {
  name?: string;
  env?: Record<string, string>;
  flags?: string[];
  /** Other files of the project, by name. */
  files?: Record<string, string>;
}

/** Throws unless the process ends by itself, and well. */
export function runScript(source: string, { name = 'main.cjs', env, flags = [], files }: ScriptOptions = {}) {
  const project = mkdtempSync(join(tmpdir(), 'abreast-'));
  try {
    mkdirSync(join(project, 'node_modules'));
    symlinkSync(resolve(__dirname, '../..'), join(project, 'node_modules/abreast'));
    for (const [file, text] of Object.entries({ ...files, [name]: source })) writeFileSync(join(project, file), text);
    const inherited = Object.entries(process.env).filter(([key]) => !/^(ABREAST_|NODE_DEBUG|FORCE_COLOR)/.test(key));
    const { status, signal, stdout, stderr } = spawnSync(process.execPath, [...flags, name], {
      cwd: project,
      env: { ...Object.fromEntries(inherited), ...env },
      encoding: 'utf8',
      timeout: 20_000,
    });
    if (status !== 0) throw new Error(`The script ended with ${signal ?? status}:\n${stderr}`);
    return { stdout: stdout.trim(), stderr };
  } finally {
    rmSync(project, { recursive: true });
  }
}
