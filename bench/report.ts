// Prints the table a row at a time, since a whole run takes minutes.
import { info, type Info } from 'abreast';
import { total, type Needs } from './kernel';
import type { AbreastTiming } from './runners/node';
import type { Bound } from './runners/rates';
import type { Effort, Peer, Timing } from './runners/runner';

export const PEER_NAMES = ['Piscina', 'OpenMP', 'Numba', 'ISPC'] as const;
export type PeerName = (typeof PEER_NAMES)[number];

export interface Row {
  name: string;
  heldAside: boolean;
  v8Ms: number;
  abreast: AbreastTiming;
  peers: Partial<Record<PeerName, Timing>>;
  needs: Needs;
  bound?: Bound;
  failures: string[];
}

/** What `--json` writes, with the summaries. */
export interface Report {
  machine: Pick<Info, 'cpu' | 'simd' | 'llvm'> & { node: string };
  effort: Effort;
  /** The description of each peer that ran. */
  peers: Partial<Record<PeerName, string>>;
  /** Of each resource, in a nanosecond. */
  rates: Record<string, number>;
  rows: Row[];
}

/** How many times faster abreast is than a rival, on those kernels of a set that the rival can express. */
export interface Summary {
  set: string;
  over: string;
  kernels: number;
  geometricMean: number;
  worst: { name: string; ratio: number };
}

/** Each is the faster, on each kernel, of its sides. */
const RIVALS: Record<string, ('V8' | PeerName)[]> = {
  V8: ['V8'],
  'OpenMP/Numba': ['OpenMP', 'Numba'],
  ISPC: ['ISPC'],
  Piscina: ['Piscina'],
};

const SETS: Record<string, (row: Row) => boolean> = {
  all: () => true,
  'tuned on': (row) => !row.heldAside,
  'held aside': (row) => row.heldAside,
};

const NAME_WIDTH = 15;
const MIN_CELL_WIDTH = 7;

type Column = [heading: string, cell: (row: Row) => string | undefined];

export const geometricMean = (values: number[]) => Math.exp(total(values.map(Math.log)) / values.length);
const formatRatio = (ratio: number | undefined) => ratio?.toFixed(2).concat('x');

function ratioOver(rival: string, row: Row): number | undefined {
  const times = RIVALS[rival].flatMap((side) => (side === 'V8' ? row.v8Ms : (row.peers[side]?.ms ?? [])));
  return times.length > 0 ? Math.min(...times) / row.abreast.ms : undefined;
}

export function createReport(peers: Map<PeerName, Peer>, effort: Effort, rates: Report['rates'] = {}): Report {
  const { cpu, simd, llvm } = info();
  const descriptions = Object.fromEntries([...peers].map(([name, { description }]) => [name, description]));
  return { machine: { cpu, simd, node: process.versions.node, llvm }, effort, peers: descriptions, rates, rows: [] };
}

function columnsOf({ peers }: Report): Column[] {
  const rivals = Object.keys(RIVALS).filter(
    (rival) => rival !== 'Piscina' && RIVALS[rival].some((side) => side === 'V8' || side in peers),
  );
  return [
    ['V8', (row) => row.v8Ms.toFixed(2)],
    ...PEER_NAMES.filter((name) => name in peers).map((name): Column => [
      name,
      (row) => row.peers[name]?.ms.toFixed(2),
    ]),
    ['abreast', (row) => row.abreast.ms.toFixed(2)],
    ...rivals.map((rival): Column => [`vs ${rival}`, (row) => formatRatio(ratioOver(rival, row))]),
    ['lanes', ({ abreast }) => (abreast.compiled ? String(abreast.lanes) : undefined)],
    ['1st call', (row) => row.abreast.firstCallMs.toFixed(1)],
    ['bound by'.padStart('issue width'.length), (row) => row.bound?.by],
    ['reached', ({ bound, abreast }) => bound && `${Math.round((100 * bound.ms) / abreast.ms)}%`],
  ];
}

/** Prints the headings, if there is no row. */
function printLine(columns: Column[], row?: Row): void {
  const cells = columns.map(([heading, cell]) =>
    (row ? (cell(row) ?? '-') : heading).padStart(Math.max(heading.length, MIN_CELL_WIDTH)),
  );
  console.log([(row?.name ?? 'kernel').padEnd(NAME_WIDTH), ...cells].join('  '));
}

export function printStart({ machine, effort, peers }: Report): void {
  console.log(`${machine.cpu} (${machine.simd}); threads for all but V8: ${effort.threads}`);
  console.log([`Node ${machine.node}; LLVM ${machine.llvm}`, ...Object.values(peers)].join('\n'));
  console.log(`Times are in ms, each the best of at least ${effort.runs} runs and ${effort.ms} ms in a fresh process.`);
  console.log('The first call includes compiling. A ratio above 1 means that abreast is faster.');
  console.log("'Reached' is the time that the kernel's busiest resource needs, as a share of abreast's time.");
}

export function printRow(report: Report, row: Row): void {
  const columns = columnsOf(report);
  if (report.rows.find((other) => other.heldAside === row.heldAside) === row) {
    console.log(row.heldAside ? '\nHeld aside from tuning:' : '');
    printLine(columns);
  }
  printLine(columns, row);
  for (const remark of [...row.abreast.remarks, ...row.failures]) console.log(`  ${remark}`);
}

function summarise(rows: Row[]): Summary[] {
  return Object.entries(SETS).flatMap(([set, belongs]) =>
    Object.keys(RIVALS).flatMap((over) => {
      const ratios = rows.filter(belongs).flatMap((row) => {
        const ratio = ratioOver(over, row);
        return ratio === undefined ? [] : [{ name: row.name, ratio }];
      });
      if (ratios.length === 0) return [];
      const worst = ratios.reduce((a, b) => (b.ratio < a.ratio ? b : a));
      return [{ set, over, kernels: ratios.length, geometricMean: geometricMean(ratios.map((r) => r.ratio)), worst }];
    }),
  );
}

function printOneThread(rows: Row[]): void {
  const timed = rows.filter((row) => row.abreast.oneThreadMs);
  if (timed.length === 0) return;
  const columns: Column[] = [
    ['abreast', (row) => row.abreast.oneThreadMs!.toFixed(2)],
    ['vs V8', (row) => formatRatio(row.v8Ms / row.abreast.oneThreadMs!)],
  ];
  console.log('\nOn one thread:');
  for (const row of [undefined, ...timed]) printLine(columns, row);
}

/** Returns the summaries that it prints. */
export function printEnd({ rows, rates }: Report): Summary[] {
  printOneThread(rows);
  const measured = Object.entries(rates).map(([name, rate]) => `  ${name}: ${rate.toPrecision(3)}`);
  if (measured.length > 0) console.log(['\nMeasured rates, in a nanosecond:', ...measured.sort()].join('\n'));

  const summaries = summarise(rows);
  console.log('\nGeometric means:');
  for (const { set, over, kernels, geometricMean, worst } of summaries) {
    const label = `${set} (${kernels})`.padEnd(NAME_WIDTH + 2) + `over ${over}`.padEnd(NAME_WIDTH + 2);
    console.log(
      `${label}${formatRatio(geometricMean)!.padStart(8)}   worst: ${worst.name}, ${formatRatio(worst.ratio)}`,
    );
  }
  return summaries;
}
