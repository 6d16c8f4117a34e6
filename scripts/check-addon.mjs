// `node scripts/check-addon.mjs <file.node>` checks that a build of the addon runs a kernel, keeps LLVM to itself, and
// needs only libc and the C++ runtime.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';

const file = resolve(process.argv[2]);
/** @type {import('../dist/addon.js').Addon} */
const addon = createRequire(import.meta.url)(file);

const STORE_PIECE_ENDS = `
define void @kernel(double* %frame, i64 %begin, i64 %end, i64 %worker) {
  %slot = getelementptr double, double* %frame, i64 %begin
  %value = sitofp i64 %end to double
  store double %value, double* %slot
  ret void
}`;
const frame = new Float64Array(5);
addon.launch(addon.compile(STORE_PIECE_ENDS, addon.host(), 'default<O2>'), frame, 0, 5, 2, 2, false);
assert.deepEqual([...frame], [2, 0, 4, 0, 5]);

if (process.platform === 'linux') {
  const exported = execFileSync('nm', ['--dynamic', '--defined-only', '--format=just-symbols', file]);
  assert.deepEqual(exported.toString().trim().split('\n'), [
    'napi_register_module_v1',
    'node_api_module_get_api_version_v1',
  ]);
  const needed = execFileSync('readelf', ['--dynamic', file], { encoding: 'utf8' }).matchAll(/NEEDED.*\[(.+)\]/g);
  for (const [, library] of needed) assert.match(library, /^(lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s)\.so|ld-linux)/);
}

console.error(`${file} works, with LLVM ${addon.host().llvm}`);
