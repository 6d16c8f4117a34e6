// Runs groups of cases on every thread. `node test/upc/suite.mjs [group…]` runs them with no test runner: as one
// thread, or as the ranks of `mpirun`.
import { fileURLToPath } from 'node:url';
import { barrier } from '../../dist/upc.js';

const GROUPS = ['phases', 'memory', 'sync', 'collectives', 'kernels'];

/** Gives the names of the cases that passed. */
export default async function run({ groups = GROUPS, ...settings }) {
  const passed = [];
  for (const group of groups) {
    for (const [name, check] of Object.entries((await import(`./${group}.mjs`)).cases)) {
      try {
        check(settings);
        barrier();
      } catch (error) {
        throw Object.assign(error, { message: `${group}, ${name}: ${error.message}` });
      }
      passed.push(name);
    }
  }
  return passed;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const passed = await run({ groups: process.argv[2] && process.argv.slice(2) });
  console.log(`${passed.length} passed`);
}
