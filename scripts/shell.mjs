// Running commands from the scripts. This imports no package, because it runs before any is installed.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Whether the command exists and exits with 0. Prints nothing.
 * @param {string} command
 * @param {string[]} args
 */
export function succeeds(command, args) {
  return spawnSync(command, args, { stdio: 'ignore' }).status === 0;
}

/**
 * Runs a set-up command in the package's root, and exits if it fails. Its output goes to stderr, which leaves stdout
 * to the program that the set-up is for.
 * @param {string} command
 * @param {string[]} args
 */
export function run(command, args) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`Failed: ${[command, ...args].join(' ')}${error ? ` (${error.message})` : ''}`);
}

/**
 * Runs a tool from `node_modules`.
 * @param {string} name
 * @param {string[]} args
 */
export function runTool(name, args) {
  run(process.execPath, [`node_modules/.bin/${name}`, ...args]);
}
