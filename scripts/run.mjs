// `node scripts/run.mjs <folder>/<program>.ts [arguments]` does all the set-up, compiles that folder into out/, and
// runs the program as plain tsc output.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compileFolder, out } from './programs.mjs';
import { fail, root } from './shell.mjs';
import { setUp } from './steps.mjs';

const [source, ...args] = process.argv.slice(2);
if (!source?.endsWith('.ts') || !existsSync(join(root, source))) fail(`There is no TypeScript program ${source}`);

setUp();
compileFolder(dirname(source));

// npm runs scripts in the package's root, but a file that the user names is relative to where they stand.
const cwd = process.env.INIT_CWD ?? process.cwd();
const program = join(out, source.replace(/\.ts$/, '.js'));
const { status, signal } = spawnSync(process.execPath, [program, ...args], { cwd, stdio: 'inherit' });
if (signal) process.kill(process.pid, signal);
process.exitCode = status ?? 1;
