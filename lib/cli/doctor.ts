/** `abreast doctor`. Only the addon and the self-test are essential: abreast works without any of the rest. */
import { cpus } from 'node:os';
import { ADDON_REMEDY, findAddon } from '../addon';
import { findGpu } from '../dispatch/gpu/device';
import { targetOf } from '../dispatch/machine';
import { info, type Info } from '../index';
import { findMpi } from './mpi';
import { EXIT, printJson, type Output } from './output';
import { selfTest } from './self-test';

interface Finding {
  readonly status: 'ok' | 'missing' | 'failed';
  readonly detail: string;
  readonly remedy?: string;
}

const ok = (detail: string): Finding => ({ status: 'ok', detail });
const missing = (detail: string, remedy: string): Finding => ({ status: 'missing', detail, remedy });
const failed = (detail: string, remedy: string): Finding => ({ status: 'failed', detail, remedy });

const NEEDS_ADDON = missing('not known without the addon', 'see the remedy for LLVM');

function vectors({ simd, simdLevels }: Info): Finding {
  if (!simd) return NEEDS_ADDON;
  const detail = `${targetOf(simd).vectorBits} bits (${simd})`;
  if (simd !== simdLevels[0]) return missing(`${detail}, though the CPU has ${simdLevels[0]}`, 'unset ABREAST_SIMD');
  return simd === 'sse'
    ? missing(`${detail}, with no AVX2`, "in a virtual machine, pass the host's CPU type through")
    : ok(detail);
}

function threads({ threads, cores }: Info): Finding {
  const present = Math.max(cpus().length, cores);
  const detail = `${threads}; CPU affinity and quota allow ${cores} of the machine's ${present} cores`;
  if (threads < cores) return missing(detail, 'unset ABREAST_THREADS');
  return cores > 1
    ? ok(detail)
    : missing(detail, "for more than lanes, raise the container's CPU limit or widen the affinity");
}

function llvm({ llvm }: Info): Finding {
  const addon = findAddon();
  return typeof addon === 'string'
    ? failed(`${addon}, so loops run in V8`, ADDON_REMEDY)
    : ok(`${llvm}, inside the addon`);
}

function gpu({ llvm }: Info): Finding {
  if (!llvm) return NEEDS_ADDON;
  const found = findGpu();
  if (typeof found === 'string')
    return missing(
      found,
      "for `device: 'gpu'`, install NVIDIA's driver on a machine with compute capability 7.5 or later",
    );
  return ok(`${found.name}, ${Math.round(found.totalBytes / 2 ** 30)} GiB`);
}

function mpi(): Finding {
  const found = findMpi();
  return 'remedy' in found ? missing(found.problem, `for \`abreast run --mpi\`, ${found.remedy}`) : ok(found.version);
}

function captures({ captures }: Info): Finding {
  if (captures) return ok('closures can be read');
  const remedy = 'use a Node with the inspector and without the permission model, or pass all data in `args`';
  return missing('the inspector is not available, so bodies with free variables run in V8', remedy);
}

function test(found: Info): Finding {
  if (!found.llvm) return NEEDS_ADDON;
  try {
    return ok(selfTest(found));
  } catch (error) {
    return failed((error as Error).message, 'report this, with the output of `abreast doctor --json`');
  }
}

const CHECKS: Record<string, [label: string, check: (found: Info) => Finding]> = {
  node: ['Node', () => ok(`${process.version} on ${process.platform}-${process.arch}`)],
  cpu: ['CPU', ({ cpu }) => ok(cpu)],
  vectors: ['Vectors', vectors],
  threads: ['Threads', threads],
  llvm: ['LLVM', llvm],
  gpu: ['GPU', gpu],
  mpi: ['MPI', mpi],
  captures: ['Captures', captures],
  selfTest: ['Self-test', test],
};

export function doctor({ json }: Output): number {
  const found = info();
  const checks = Object.entries(CHECKS).map(([key, [label, check]]) => {
    const finding = check(found);
    const { status, detail, remedy } = finding;
    if (!json)
      console.log(
        `${label.padEnd(10)}${status.padEnd(9)}${detail}${remedy ? `\n${''.padEnd(19)}Remedy: ${remedy}` : ''}`,
      );
    return [key, finding] as const;
  });
  const isWell = checks.every(([, { status }]) => status !== 'failed');
  if (json) printJson({ ok: isWell, info: found, checks: Object.fromEntries(checks) });
  return isWell ? EXIT.ok : EXIT.failed;
}
