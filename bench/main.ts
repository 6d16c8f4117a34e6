// Times each kernel as a plain loop in V8, with each peer and with abreast, and compares every result with V8's.
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { info } from 'abreast';
import { createWorkload, heldAside, kernelNames } from './kernels';
import { createReport, PEER_NAMES, printEnd, printRow, printStart, type PeerName, type Row } from './report';
import { findIspc } from './runners/ispc';
import { findPiscina, runAbreast, runV8 } from './runners/node';
import { findNumba } from './runners/numba';
import { findOpenMP } from './runners/openmp';
import { Rates } from './runners/rates';
import type { Effort, FindPeer, Peer } from './runners/runner';

const USAGE = `Usage: npm run bench -- [options] [part of a kernel's name]...
  --peers a,b   Only these of ${PEER_NAMES.join(', ')}; or none
  --tuning      Leave out the kernels that are held aside
  --json file   Also write the figures to a file, from which bench/chart.ts draws
  --check       Run each side once to compare the results, and print no times
Kernels: ${kernelNames.filter((name) => !heldAside.has(name)).join(', ')}
Held aside: ${[...heldAside].join(', ')}`;

const FINDERS: Record<PeerName, FindPeer> = {
  Piscina: findPiscina,
  OpenMP: findOpenMP,
  Numba: findNumba,
  ISPC: findIspc,
};

class UsageError extends Error {}

/** Shows what is under way for as long as it takes, on a terminal. */
function withProgress<T>(text: string, work: () => T): T {
  if (!process.stderr.isTTY) return work();
  process.stderr.write(`${text}…\r`);
  try {
    return work();
  } finally {
    process.stderr.clearLine(0);
  }
}

function select<Name extends string>(kind: string, names: readonly Name[], filters: string[]): Name[] {
  const matches = (name: string, filter: string) => name.toLowerCase().includes(filter.toLowerCase());
  const unknown = filters.find((filter) => !names.some((name) => matches(name, filter)));
  if (unknown !== undefined) throw new UsageError(`No ${kind} matches '${unknown}'.\n${USAGE}`);
  return names.filter((name) => filters.length === 0 || filters.some((filter) => matches(name, filter)));
}

function findPeers(list: string | undefined): Map<PeerName, Peer> {
  const peers = new Map<PeerName, Peer>();
  for (const name of list === 'none' ? [] : select('peer', PEER_NAMES, list?.split(',') ?? [])) {
    const found = withProgress(`Building ${name}'s kernels`, FINDERS[name]);
    if (typeof found === 'string') console.log(`${name} is left out: ${found}`);
    else peers.set(name, found);
  }
  return peers;
}

function agrees(actual: Buffer, expected: Buffer, tolerance: number | undefined): boolean {
  if (tolerance === undefined || actual.length !== expected.length) return actual.equals(expected);
  for (let at = 0; at < actual.length; at += 8) {
    const value = expected.readDoubleLE(at);
    if (!(Math.abs(actual.readDoubleLE(at) - value) <= tolerance * Math.max(1, Math.abs(value)))) return false;
  }
  return true;
}

/** A peer that fails, or whose result is wrong, gets no time. */
function measure(name: string, peers: Map<PeerName, Peer>, effort: Effort, rates: Rates | undefined): Row {
  const { output: expected, ms: v8Ms, needs } = runV8(name, effort);
  const { output, ...abreast } = runAbreast(name, effort);
  const row: Row = { name, heldAside: heldAside.has(name), v8Ms, abreast, peers: {}, needs, failures: [] };
  if (!output.equals(expected)) row.failures.push(`${name}: abreast's result differs from V8's.`);

  const workload = peers.size > 0 ? createWorkload(name) : undefined;
  for (const [peerName, peer] of peers) {
    try {
      const result = peer.run(name, workload!, effort);
      if (!result) continue;
      if (!agrees(result.output, expected, peerName === 'Piscina' ? undefined : workload!.tolerance))
        throw new Error(`${peerName}'s result differs from V8's.`);
      row.peers[peerName] = { ms: result.ms, variant: result.variant || undefined };
    } catch (error) {
      row.failures.push(`${name}: ${(error as Error).message}`);
    }
  }
  return { ...row, bound: rates?.boundOf(needs) };
}

function main(): void {
  const flag = { type: 'boolean' } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { help: flag, tuning: flag, check: flag, peers: { type: 'string' }, json: { type: 'string' } },
  });
  if (values.help) return console.log(USAGE);
  const candidates = kernelNames.filter((name) => !values.tuning || !heldAside.has(name));
  const names = select('kernel', candidates, positionals);
  names.sort((a, b) => Number(heldAside.has(a)) - Number(heldAside.has(b)));

  const peers = findPeers(values.peers);
  const effort = { ...(values.check ? { runs: 1, ms: 0 } : { runs: 5, ms: 400 }), threads: info().threads };
  const rates = values.check ? undefined : Rates.find(effort);
  const report = createReport(peers, effort, rates?.measured);
  if (!values.check) printStart(report);
  for (const name of names) {
    const progress = `${report.rows.length + 1} of ${names.length}: ${name}`;
    const row = withProgress(progress, () => measure(name, peers, effort, rates));
    report.rows.push(row);
    if (!values.check) printRow(report, row);
    else console.log(row.failures.join('\n') || `${name}: ${['abreast', ...Object.keys(row.peers)].join(', ')}`);
  }
  if (!values.check) {
    const summaries = printEnd(report);
    if (values.json) writeFileSync(values.json, `${JSON.stringify({ ...report, summaries }, null, 2)}\n`);
  }

  const failures = report.rows.flatMap((row) => row.failures);
  if (failures.length > 0) throw new Error(`\n${failures.join('\n')}`);
  console.log("\nabreast gave V8's bits on every kernel. So did each peer, apart from the rounding of its libm.");
}

try {
  main();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
