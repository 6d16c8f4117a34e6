// Builds the addon with cmake-js into out/cmake/, and checks that it works.
// `binary.napi_versions` in package.json makes cmake-js use the Node-API headers in node_modules, and download none.
import { join } from 'node:path';
import { root, run, runTool } from './shell.mjs';
import { setUp } from './steps.mjs';
import { ensureInstalled, program } from './system-packages.mjs';

setUp();
ensureInstalled([{ ...program('cmake'), brew: 'cmake' }]);
// Configuring every time picks up new sources and flags.
for (const command of ['configure', 'build']) runTool('cmake-js', [command, '--out=out/cmake', '--log-level=warn']);
run(process.execPath, ['scripts/check-addon.mjs', join(root, 'out', 'cmake', 'Release', 'abreast.node')]);
