// The suite that threads run, on MPI's ranks. scripts/set-up-mpi.mjs installs MPI and builds the addon.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeHosts } from './mpi/hosts';
import { isOpenMpi, mpirun } from './mpi/launch';

const SUITE = join(__dirname, 'upc/suite.mjs');

async function passes(ranks, groups, launch) {
  const { status, stdout, stderr } = await mpirun(ranks, [process.execPath, SUITE, ...groups], launch);
  expect({ status, stdout }, stderr).toEqual({ status: 0, stdout: expect.stringMatching(/^[1-9]\d* passed/) });
  expect(stdout.split('\n')).toEqual(Array(ranks).fill(stdout.split('\n')[0]));
}

describe.runIf(process.platform === 'linux')('under mpirun', () => {
  describe.each(['shared memory', 'tcp'])('over %s', (link) => {
    test.each([2, 3, 4])('the library on %i ranks', (ranks) => passes(ranks, [], { link }));
  });

  test('what ranks send each other', () => passes(3, ['transfers'], { link: 'tcp' }));

  test('two hosts, with two ranks on each', async ({ skip }) => {
    const hosts = isOpenMpi() ? makeHosts() : undefined;
    if (!hosts) return skip('It needs Open MPI, and the right to make network namespaces');
    try {
      await passes(4, ['two-hosts', 'memory', 'collectives'], hosts.launch);
    } finally {
      hosts.remove();
    }
  });
});
