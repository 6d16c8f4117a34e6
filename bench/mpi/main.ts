// abreast/upc under mpirun, as Markdown tables: its times beside those of C with MPI, and the counts of its messages.
// Usage: node scripts/run.mjs bench/mpi/main.ts [times [ranks [runs]] | counts]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { keyAt } from '../../examples/upc/sample-sort';
import { isOpenMpi, mpirun, type Launch } from '../../test/mpi/launch';
import type { Counts } from './counts';

const ROOT = dirname(require.resolve('abreast/package.json'));
const SIZES = { heat: 3000, 'random-access': 1 << 23, 'sample-sort': 1 << 23 };
const COUNTED_RANKS = [2, 4, 8, 16];

type Figures = Record<string, number>;

const printRow = (...cells: unknown[]): void => console.log(`| ${cells.join(' | ')} |`);

function printHead(...names: string[]): void {
  console.log();
  printRow(...names);
  printRow(...names.map(() => '---'));
}

async function outputOf<T>(ranks: number, command: string[], launch: Launch): Promise<T> {
  const { status, stdout, stderr } = await mpirun(ranks, command, launch);
  if (status !== 0) throw new Error(`${command.join(' ')} ended with ${status}:\n${stderr}`);
  return JSON.parse(stdout.split('\n').at(-1)!) as T;
}

async function printTimes(folder: string, ranks: number, runs: number): Promise<void> {
  const [program, keys, ...results] = ['programs', 'keys', 'theirs', 'ours'].map((name) => join(folder, name));
  const flags = ['-std=c++17', '-O3', '-march=native', '-ffp-contract=off'];
  execFileSync(process.env.MPICXX || 'mpicxx', [...flags, join(ROOT, 'bench/mpi/programs.cc'), '-o', program]);
  writeFileSync(
    keys,
    Uint32Array.from({ length: SIZES['sample-sort'] }, (_, i) => keyAt(i)),
  );
  const commands = [[program], [process.execPath, join(__dirname, 'timings.js')]];

  /** The least of each figure, for C and for abreast, which take turns. */
  async function compare(name: string, size: number, launch: Launch): Promise<Figures[]> {
    const least: Figures[] = [{}, {}];
    for (let turn = 0; turn < 2 * runs; turn++) {
      const side = turn % 2;
      const figures = await outputOf<Figures>(ranks, [...commands[side], name, `${size}`, results[side], keys], launch);
      for (const [key, value] of Object.entries(figures)) least[side][key] = Math.min(value, least[side][key] ?? value);
    }
    return least;
  }

  printHead(`${ranks} ranks`, 'Link', 'C', 'abreast', 'Against C');
  for (const link of ['shared memory', 'tcp'] as const) {
    // C needs telling to use the window that abreast chooses.
    const launch = { link, flags: link === 'tcp' && isOpenMpi() ? ['--mca', 'osc', 'pt2pt'] : [] };
    for (const [name, size] of Object.entries(SIZES)) {
      const [theirs, ours] = (await compare(name, size, launch)).map(({ milliseconds }) => milliseconds);
      if (!readFileSync(results[0]).equals(readFileSync(results[1]))) throw new Error(`The results of ${name} differ`);
      printRow(name, link, `${theirs.toFixed(0)} ms`, `${ours.toFixed(0)} ms`, `${(ours / theirs).toFixed(2)}x`);
    }
    const [theirs, ours] = await compare('calls', link === 'tcp' ? 500 : 20_000, launch);
    for (const call of Object.keys(theirs)) {
      const times = [theirs[call], ours[call], ours[call] - theirs[call]].map((time) => `${time.toFixed(2)} µs`);
      printRow(call, link, ...times);
    }
  }
}

async function printCounts(): Promise<void> {
  const columns = [];
  for (const ranks of COUNTED_RANKS) {
    const command = [process.execPath, join(__dirname, 'counts.js')];
    columns.push(await outputOf<{ counts: Counts; megabytes: number }>(ranks, command, { link: 'tcp' }));
  }
  const cellOf = ({ mean, most }: Counts[string]): string =>
    mean.map((x, k) => (most[k] > 1.5 * x ? `${Math.round(x)} (${most[k]})` : Math.round(x))).join(' / ');
  printHead('Messages / collectives / bytes', ...COUNTED_RANKS.map((ranks) => `${ranks} ranks`));
  for (const name of Object.keys(columns[0].counts))
    printRow(name, ...columns.map(({ counts }) => cellOf(counts[name])));
  printRow('Resident memory', ...columns.map(({ megabytes }) => `${megabytes.toFixed(0)} MB`));
}

async function main(part?: string, ranks = `${Math.max(2, availableParallelism())}`, runs = '3'): Promise<void> {
  execFileSync(process.execPath, [join(ROOT, 'scripts/set-up-mpi.mjs')], { stdio: 'inherit' });
  const folder = mkdtempSync(join(tmpdir(), 'abreast-'));
  try {
    if (part !== 'counts') await printTimes(folder, Number(ranks), Number(runs));
    if (part !== 'times') await printCounts();
  } finally {
    rmSync(folder, { recursive: true });
  }
}

main(...process.argv.slice(2));
