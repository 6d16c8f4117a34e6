// Times each kernel as a plain loop in V8, as C++ with OpenMP and with abreast, and compares the three results.
import { parseArgs } from 'node:util';
import { info } from 'abreast';
import { createWorkload, kernelNames } from './kernels';
import { printBandwidth, printHeader, printOneThread, printRow, printSummary, type Row } from './report';
import { measureBandwidth } from './runners/bandwidth';
import { runAbreast, runV8 } from './runners/node';
import { buildOpenMP, runOpenMP } from './runners/openmp';

const USAGE = `Usage: npm run bench -- [part of a kernel's name]...\nKernels: ${kernelNames.join(', ')}`;

function selectKernels(filters: string[]): string[] {
  const matches = (name: string, filter: string) => name.toLowerCase().includes(filter.toLowerCase());
  const unknown = filters.find((filter) => !kernelNames.some((name) => matches(name, filter)));
  if (unknown !== undefined) throw new Error(`No kernel matches '${unknown}'.\n${USAGE}`);
  return kernelNames.filter((name) => filters.length === 0 || filters.some((filter) => matches(name, filter)));
}

function agrees(actual: Buffer, expected: Buffer, tolerance: number | undefined): boolean {
  if (tolerance === undefined || actual.length !== expected.length) return actual.equals(expected);
  for (let at = 0; at < actual.length; at += 8) {
    const value = expected.readDoubleLE(at);
    if (!(Math.abs(actual.readDoubleLE(at) - value) <= tolerance * Math.max(1, Math.abs(value)))) return false;
  }
  return true;
}

function measure(name: string): Row & { failures: string[] } {
  const v8 = runV8(name);
  const workload = createWorkload(name);
  const openmp = runOpenMP(name, workload, info().threads);
  const { output, ...abreast } = runAbreast(name);

  const failures = [];
  if (!agrees(openmp.output, v8.output, workload.tolerance))
    failures.push(`${name}: OpenMP's result differs from V8's.`);
  if (!output.equals(v8.output)) failures.push(`${name}: abreast's result differs from V8's.`);
  if (!abreast.compiled) failures.push(`${name}: abreast did not compile it.`);
  return { name, movedBytes: workload.movedBytes, v8Ms: v8.ms, openmpMs: openmp.ms, abreast, failures };
}

function main(): void {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { help: { type: 'boolean' } } });
  if (values.help) return console.log(USAGE);
  const names = selectKernels(positionals);

  printHeader(buildOpenMP());
  const rows = names.map((name) => {
    const row = measure(name);
    printRow(row);
    return row;
  });
  printSummary(rows);
  printOneThread(rows);
  if (rows.some((row) => row.movedBytes)) printBandwidth(rows, measureBandwidth(info().threads));

  const failures = rows.flatMap((row) => row.failures);
  if (failures.length > 0) throw new Error(failures.join('\n'));
  console.log("\nabreast gave V8's bits on every kernel. So did OpenMP, apart from the rounding of libm.");
}

try {
  main();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
