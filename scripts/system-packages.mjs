// Installs what the build needs from the system: through apt where that is allowed, or else by saying how.
import { fail, run, succeeds } from './shell.mjs';

/** @typedef {{ name: string, present: () => boolean, apt: string[], brew?: string }} Requirement */

/**
 * @param {string} command
 * @param {string} aptPackage
 * @returns {Requirement}
 */
export function program(command, aptPackage = command) {
  return { name: command, present: () => succeeds(command, ['--version']), apt: [aptPackage] };
}

/** @param {Requirement[]} requirements */
export function ensureInstalled(requirements) {
  const missing = requirements.filter(({ present }) => !present());
  if (missing.length === 0) return;

  const names = missing.map(({ name }) => name).join(', ');
  const packages = missing.flatMap(({ apt }) => apt);
  if (!succeeds('apt-get', ['--version'])) {
    const formulae = process.platform === 'darwin' ? missing.flatMap(({ brew }) => brew ?? []) : [];
    const how = formulae.length > 0 ? `Run:\n\n  brew install ${formulae.join(' ')}\n` : 'See docs/building.md.';
    fail(`abreast needs ${names}. ${how}`);
  }

  const prefix = privilegePrefix();
  if (!prefix) {
    fail(`abreast needs ${names}. Run:\n\n  sudo sh -c 'apt-get update && apt-get install -y ${packages.join(' ')}'\n`);
  }

  console.error(`Installing ${names}`);
  const [command, ...apt] = [...prefix, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
  // One unreachable source fails the update, though the others may have all that is needed.
  succeeds(command, [...apt, 'update']);
  run(command, [...apt, '-o', 'DPkg::Lock::Timeout=120', 'install', '-y', '--no-install-recommends', ...packages]);

  const unmet = missing.find(({ present }) => !present());
  if (unmet) fail(`Installing ${unmet.apt.join(' ')} did not provide ${unmet.name}. See docs/building.md.`);
}

/** What goes before a command to run it as root without a prompt, or undefined if that is not allowed. */
function privilegePrefix() {
  if (process.env.ABREAST_NO_APT) return undefined;
  if (process.getuid?.() === 0) return [];
  return succeeds('sudo', ['-n', 'true']) ? ['sudo', '-n'] : undefined;
}
