import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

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
