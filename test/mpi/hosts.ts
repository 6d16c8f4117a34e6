// Two hosts on this machine: network namespaces, joined by a cable of their own and by nothing else.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Launch } from './launch';

/** From the block that is set aside for documentation. */
const ADDRESSES = ['192.0.2.1', '192.0.2.2'];

const succeeds = (command: string, ...args: string[]): boolean => spawnSync(command, args).status === 0;

/** Gives nothing if namespaces cannot be made. `launch` is for Open MPI, and puts two ranks on each host. */
export function makeHosts(): { launch: Launch; remove(): void } | undefined {
  const [first, second] = ADDRESSES.map((address) => `abreast-${process.pid}-${address}`);
  const folder = mkdtempSync(join(tmpdir(), 'abreast-'));
  const remove = (): void => {
    for (const name of [first, second]) succeeds('ip', 'netns', 'delete', name);
    rmSync(folder, { recursive: true });
  };
  // It stands in for ssh. A host has a name and a folder for temporary files of its own.
  const agent = join(folder, 'enter');
  const script = `#!/bin/sh
    address=$1; shift
    export TMPDIR="${folder}/$address"; mkdir -p "$TMPDIR"
    exec ip netns exec "abreast-${process.pid}-$address" unshare --uts sh -c "hostname host\${address##*.}; $*"`;
  writeFileSync(agent, script, { mode: 0o755 });

  const commands = [
    ...[first, second].map((name) => `netns add ${name}`),
    `-n ${first} link add cable type veth peer name cable netns ${second}`,
    ...[first, second].flatMap((name, k) => [
      `-n ${name} address add ${ADDRESSES[k]}/24 dev cable`,
      `-n ${name} link set cable up`,
      `-n ${name} link set lo up`,
    ]),
  ];
  if (!commands.every((line) => succeeds('ip', ...line.split(' '))) || !succeeds(agent, ADDRESSES[1], 'true'))
    return void remove();
  return {
    launch: {
      prefix: ['ip', 'netns', 'exec', first],
      flags: ['--host', ADDRESSES.map((address) => `${address}:2`).join(), '--bind-to', 'none'],
      // MPI cannot know that the hosts have the same cores.
      env: { OMPI_MCA_plm_rsh_agent: agent, OMPI_MCA_mpi_yield_when_idle: '1' },
    },
    remove,
  };
}
