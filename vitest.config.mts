import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Node itself loads the library, so the tests see what users get: one instance, untransformed.
    server: { deps: { external: [/\/dist\//] } },
    // Only a guard against hangs. The tests that start threads and processes are slow on a busy machine.
    testTimeout: 120_000,
  },
});
