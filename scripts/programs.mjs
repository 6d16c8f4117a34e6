// Compiles a folder of programs into out/, with the library's strict settings.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root, runTool } from './shell.mjs';
import { whenStale } from './steps.mjs';

export const out = join(root, 'out');

/** @param {string} folder */
export function compileFolder(folder) {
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
}
