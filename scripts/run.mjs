// `node scripts/run.mjs <folder>/<program>.ts [arguments]` does all the set-up, compiles that folder into out/, and
// runs the program as plain tsc output.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fail, root, runTool } from './shell.mjs';
import { setUp, whenStale } from './steps.mjs';

const [source, ...args] = process.argv.slice(2);
if (!source?.endsWith('.ts') || !existsSync(join(root, source))) fail(`There is no TypeScript program ${source}`);
const folder = dirname(source);
const out = join(root, 'out');

setUp();

// A program may import from anywhere under its top folder.
whenStale(join('out', folder, '.stamp'), [folder.split('/')[0], 'dist/.stamp'], () => {
  console.error(`Compiling ${folder}/`);
  const config = join(out, folder, 'tsconfig.json');
  mkdirSync(dirname(config), { recursive: true });
  // Relative imports of dist/ then reach the same modules as they do from the source.
  if (!existsSync(join(out, 'dist'))) symlinkSync('../dist', join(out, 'dist'));
  writeFileSync(
    config,
    JSON.stringify({
      extends: join(root, 'tsconfig.json'),
      compilerOptions: { rootDir: root, outDir: out, declaration: false },
      include: [join(root, folder)],
      exclude: [join(root, '**/*.test.ts')],
    }),
  );
  runTool('tsc', ['-p', config]);
});

// npm runs scripts in the package's root, but a file that the user names is relative to where they stand.
const cwd = process.env.INIT_CWD ?? process.cwd();
const program = join(out, source.replace(/\.ts$/, '.js'));
const { status, signal } = spawnSync(process.execPath, [program, ...args], { cwd, stdio: 'inherit' });
if (signal) process.kill(process.pid, signal);
process.exitCode = status ?? 1;
