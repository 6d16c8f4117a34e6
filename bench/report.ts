// Prints the table a row at a time, since a whole run takes most of a minute.
import os from 'node:os';
import { info } from 'abreast';
import type { AbreastTiming } from './runners/node';
import { MIN_MS, MIN_RUNS } from './runners/runner';

export interface Row {
  name: string;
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

function printLine(name: string, cells: string[]): void {
  const padded = cells.map((cell, column) => cell.padStart(Math.max(HEADINGS[column].length, MIN_CELL_WIDTH)));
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
