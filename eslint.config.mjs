import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createTypeScriptImportResolver } from 'eslint-import-resolver-typescript';
import importX from 'eslint-plugin-import-x';
import tseslint from 'typescript-eslint';

/** The layers of lib/, from the top. Each may import only those below it. */
const LAYERS = [
  ['cli'],
  ['testing.ts'],
  ['index.ts', 'promises.ts', 'upc.ts'],
  ['upc', 'task-stepper.ts'],
  ['dispatch'],
  // The compiler is pure, so it lies below the addon.
  ['addon.ts', 'load-addon.ts', 'difference.ts', 'errors.ts', 'types.ts'],
  // The hosted built-ins are part of the compiler, and are written against its types.
  ['compiler', 'hosted'],
  ['maths'],
].map((layer) => layer.map((name) => `lib/${name}`));

const zones = LAYERS.slice(1).map((target, k) => ({
  target,
  from: LAYERS.slice(0, k + 1).flat(),
  message: 'Imports point down the layers in eslint.config.mjs.',
}));

export default defineConfig(
  { ignores: ['dist/', 'build/', 'out/'] },
  js.configs.recommended,
  tseslint.configs.strict,
  {
    rules: {
      // tsc finds these, in the scripts too, and it knows Node's globals.
      'no-undef': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
      // Lowering takes callbacks that may give a value or nothing.
      '@typescript-eslint/no-invalid-void-type': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
    },
  },
  {
    files: ['lib/**'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createTypeScriptImportResolver()],
    },
    rules: {
      'import-x/no-restricted-paths': ['error', { zones, basePath: import.meta.dirname }],
      'import-x/no-cycle': ['error', { ignoreExternal: true, commonjs: true }],
    },
  },
  {
    // The kernels under test use the whole language on purpose.
    files: ['test/**'],
    rules: {
      'no-compare-neg-zero': 'off',
      'no-constant-condition': 'off',
      'no-fallthrough': 'off',
      'no-var': 'off',
      '@typescript-eslint/no-extraneous-class': 'off',
      'prefer-const': 'off',
    },
  },
);
