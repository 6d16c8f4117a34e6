// The cases are programs in test/upc, which every thread runs.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { spmd } from '../dist/upc';

const SUITE = join(__dirname, 'upc/suite.mjs');

async function passes(threads, groups, options = {}) {
  const results = await spmd(SUITE, { threads, data: { groups, ...options }, ...options });
  expect(results[0]).not.toHaveLength(0);
  expect(results).toEqual(Array(threads).fill(results[0]));
}

test.each([1, 2, 3, 4, 8, 16, 32])('the phase test on %i threads', (threads) => passes(threads, ['phases']));

test('the phase test fails for an error on the last thread', async () => {
  const job = spmd(SUITE, { threads: 4, data: { groups: ['phases'], errorOn: 3 } });
  await expect(job).rejects.toMatchObject({ thread: 0, message: expect.stringContaining('counted 1 errors') });
});

test.each([2, 5])('the library on %i threads', (threads) => passes(threads, ['memory', 'sync', 'collectives']));

test('forall and kernels on 3 threads', () => passes(3, ['kernels']));

test('all of it with no direct address for the memory of other threads', () =>
  passes(3, undefined, { sharedMemory: false }));

test('all of it under plain node', () => {
  const { stdout, stderr } = spawnSync(process.execPath, [SUITE], { encoding: 'utf8' });
  expect([stdout, stderr]).toEqual([expect.stringMatching(/^\d\d passed/), '']);
});
