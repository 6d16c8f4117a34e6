// Builds the program of fixtures/toolchains with the real tools, in a project that has abreast installed.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { buildSync, type BuildOptions } from 'esbuild';
import { minify_sync } from 'terser';
import ts from 'typescript';

const ROOT = resolve(__dirname, '../..');
export const MODULES = ['main', 'scene', 'shapes'];

export class Project {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'abreast-')));

  constructor() {
    cpSync(join(ROOT, 'test/fixtures/toolchains'), this.path('src'), { recursive: true });
    mkdirSync(this.path('node_modules'));
    symlinkSync(ROOT, this.path('node_modules/abreast'));
    this.setType('commonjs');
  }

  path(file: string): string {
    return join(this.folder, file);
  }

  read(file: string): string {
    return readFileSync(this.path(file), 'utf8');
  }

  write(file: string, text: string): void {
    mkdirSync(dirname(this.path(file)), { recursive: true });
    writeFileSync(this.path(file), text);
  }

  setType(type: 'commonjs' | 'module'): void {
    this.write('package.json', JSON.stringify({ type }));
  }

  /** Throws unless the process ends well. */
  node(args: string[], env: Record<string, string> = {}): { stdout: string; stderr: string } {
    const inherited = Object.entries(process.env).filter(([key]) => !/^(ABREAST_|NODE_|VITEST|FORCE_COLOR)/.test(key));
    const { status, signal, stdout, stderr } = spawnSync(process.execPath, args, {
      cwd: this.folder,
      env: { ...Object.fromEntries(inherited), ...env },
      encoding: 'utf8',
      timeout: 100_000,
    });
    if (status !== 0) throw new Error(`node ${args.join(' ')} ended with ${signal ?? status}:\n${stdout}${stderr}`);
    return { stdout, stderr };
  }

  /** Writes out/main.js and its fellows. */
  tsc(settings: Record<string, unknown>): void {
    const { options } = ts.convertCompilerOptionsFromJson(
      { outDir: 'out', esModuleInterop: true, noCheck: true, noLib: true, noResolve: true, types: [], ...settings },
      this.folder,
    );
    const files = MODULES.map((name) => this.path(`src/${name}.ts`));
    ts.createProgram(files, options).emit();
    this.setType(settings.module === 'commonjs' ? 'commonjs' : 'module');
  }

  /** Bundles into out/main.js. */
  esbuild(options: BuildOptions): void {
    buildSync({
      ...{ absWorkingDir: this.folder, entryPoints: ['src/main.ts'], outfile: 'out/main.js' },
      ...{ bundle: true, platform: 'node', external: ['abreast'], ...options },
    });
    this.setType(options.format === 'esm' ? 'module' : 'commonjs');
  }

  /** Minifies out/main.js, and its map, in place. */
  terser(): void {
    const { code, map } = minify_sync(this.read('out/main.js'), {
      toplevel: true,
      compress: { passes: 2 },
      sourceMap: { content: this.read('out/main.js.map'), url: 'main.js.map' },
    });
    this.write('out/main.js', code!);
    this.write('out/main.js.map', map as string);
  }
}

/** A file of one of this repository's own tools. */
export const tool = (file: string): string => join(ROOT, 'node_modules', file);
