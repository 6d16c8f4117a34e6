// npm runs this before it packs, and when abreast is installed from git. It builds everything, and puts a stripped copy
// of the addon where prebuildify would. Other platforms' folders in prebuilds/ are left alone, and are packed too.
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { compileFolder } from './programs.mjs';
import { root, run } from './shell.mjs';
import { setUp } from './steps.mjs';

setUp();
// For `abreast bench`.
compileFolder('bench');

const folder = join(root, 'prebuilds', `${process.platform}-${process.arch}`);
const { header } = /** @type {{ header: { glibcVersionRuntime?: string } }} */ (process.report.getReport());
const libc = process.platform !== 'linux' ? '' : header.glibcVersionRuntime ? '.glibc' : '.musl';
const prebuild = join(folder, `abreast.napi${libc}.node`);

mkdirSync(folder, { recursive: true });
copyFileSync(join(root, 'build', 'Release', 'abreast.node'), prebuild);
run('strip', [process.platform === 'darwin' ? '-Sx' : '--strip-all', prebuild]);
run(process.execPath, ['scripts/check-addon.mjs', prebuild]);
