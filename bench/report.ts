// Prints the table a row at a time, since a whole run takes minutes.
import os from 'node:os';
import { info } from 'abreast';
import { gigabytesPerSecond, type Bandwidth } from './runners/bandwidth';
import type { AbreastTiming } from './runners/node';
import { MIN_MS, MIN_RUNS } from './runners/runner';

export interface Row {
  name: string;
  movedBytes?: number;
  v8Ms: number;
  openmpMs: number;
  abreast: AbreastTiming;
}

const HEADINGS = ['V8 ms', 'OpenMP ms', 'abreast ms', 'vs V8', 'vs OpenMP', 'lanes', 'first call ms'];
const NAME_WIDTH = 16;
const MIN_CELL_WIDTH = 7;

const overV8 = (row: Row) => row.v8Ms / row.abreast.ms;
const overOpenMP = (row: Row) => row.openmpMs / row.abreast.ms;
const formatRatio = (ratio: number) => `${ratio.toFixed(2)}x`;

function geometricMean(values: number[]): number {
  return Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);
}

function printLine(name: string, cells: string[], headings = HEADINGS): void {
  const padded = cells.map((cell, column) => cell.padStart(Math.max(headings[column].length, MIN_CELL_WIDTH)));
  console.log([name.padEnd(NAME_WIDTH), ...padded].join('  '));
}

export function printHeader(compiler: string): void {
  const { cpu, simd, llvm, threads } = info();
  console.log(`${os.cpus()[0]?.model ?? os.arch()} (${cpu}, ${simd}); threads for abreast and OpenMP: ${threads}`);
  console.log(`Node ${process.versions.node}; LLVM ${llvm}; ${compiler}`);
  console.log(`Each time is the best of at least ${MIN_RUNS} runs and ${MIN_MS} ms, in a fresh process.`);
  console.log('The first call includes compiling. A ratio above 1 means that abreast is faster.\n');
  printLine('kernel', HEADINGS);
}

export function printRow(row: Row): void {
  const { ms, compiled, lanes, firstCallMs, remarks } = row.abreast;
  printLine(row.name, [
    ...[row.v8Ms, row.openmpMs, ms].map((time) => time.toFixed(2)),
    ...[overV8(row), overOpenMP(row)].map(formatRatio),
    compiled ? String(lanes) : '-',
    firstCallMs.toFixed(1),
  ]);
  for (const remark of remarks) console.log(`  ${remark}`);
}

export function printSummary(rows: Row[]): void {
  const means = [overV8, overOpenMP].map((ratio) => formatRatio(geometricMean(rows.map(ratio))));
  printLine('geometric mean', ['', '', '', ...means]);

  const worst = (ratio: (row: Row) => number) => {
    const row = rows.reduce((a, b) => (ratio(b) < ratio(a) ? b : a));
    return `${row.name}, ${formatRatio(ratio(row))}`;
  };
  console.log(`\nWorst against V8: ${worst(overV8)}. Worst against OpenMP: ${worst(overOpenMP)}.`);
}

function printTable(title: string, headings: string[], lines: [name: string, ...cells: string[]][]): void {
  if (lines.length === 0) return;
  console.log(`\n${title}`);
  for (const [name, ...cells] of [['kernel', ...headings], ...lines]) printLine(name, cells, headings);
}

export function printOneThread(rows: Row[]): void {
  printTable(
    'On one thread:',
    ['abreast ms', 'vs V8'],
    rows.flatMap(({ name, v8Ms, abreast: { oneThreadMs } }) =>
      oneThreadMs ? [[name, oneThreadMs.toFixed(2), formatRatio(v8Ms / oneThreadMs)]] : [],
    ),
  );
}

export function printBandwidth(rows: Row[], { read, copy }: Bandwidth): void {
  const cells = (bytes: number, ms: number) => {
    const speed = gigabytesPerSecond(bytes, ms);
    return [speed.toFixed(1), `${Math.round((100 * speed) / Math.max(read, copy))}%`];
  };
  printTable(
    `Memory bandwidth is ${read.toFixed(1)} GB/s reading and ${copy.toFixed(1)} GB/s copying. Shares are of the higher.`,
    ['OpenMP GB/s', 'share', 'abreast GB/s', 'share'],
    rows.flatMap(({ name, movedBytes, openmpMs, abreast }) =>
      movedBytes ? [[name, ...cells(movedBytes, openmpMs), ...cells(movedBytes, abreast.ms)]] : [],
    ),
  );
}
