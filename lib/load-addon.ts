/** Finds the addon where node-gyp and prebuildify put one: `build/Release/`, then `prebuilds/<platform>-<arch>/`. */
import { basename, join } from 'node:path';

interface NodeGypBuild {
  path(root: string): string;
}

function findFile(): string | undefined {
  try {
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- most programs never load the addon
    const file = (require('node-gyp-build') as NodeGypBuild).path(join(__dirname, '..'));
    // In a bundle, the folder above is the program's own, and may hold another addon.
    return basename(file).startsWith('abreast.') ? file : undefined;
  } catch {
    return undefined;
  }
}

/** Gives the addon's exports, or the reason why it cannot. */
export function loadAddon<Exports extends object>(): Exports | string {
  const file = process.env.ABREAST_ADDON || findFile();
  if (!file) return `no addon for ${process.platform}-${process.arch} was found`;
  const module = { exports: {} };
  try {
    process.dlopen(module, file);
    return module.exports as Exports;
  } catch (error) {
    return `the addon did not load (${(error as Error).message})`;
  }
}
