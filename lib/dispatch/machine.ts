/** What this machine has, and the targets that can be compiled for. */
import { availableParallelism } from 'node:os';
import { findAddon } from '../addon';
import type { Target } from '../compiler/target';

export const SIMD_LEVELS = ['avx512', 'avx2', 'sse', 'neon'] as const;
export type Simd = (typeof SIMD_LEVELS)[number];

const X86 = 'x86_64-unknown-linux-gnu';
const NARROW = { vectorBits: 128, maskedBytes: Infinity, gathers: false } as const;

/** Each with the least CPU of its level. */
const LEVELS: Record<Simd, Target> = {
  avx512: {
    triple: X86,
    cpu: 'x86-64-v4',
    features: '',
    vectorBits: 512,
    fma: true,
    maskedBytes: 1,
    gathers: true,
    wideIntegers: true,
    permutedBytes: 2,
  },
  avx2: {
    triple: X86,
    cpu: 'x86-64-v3',
    features: '',
    vectorBits: 256,
    fma: true,
    maskedBytes: 4,
    gathers: false,
    wideIntegers: false,
  },
  sse: { triple: X86, cpu: 'x86-64-v2', features: '', ...NARROW, fma: false, wideIntegers: false },
  neon: {
    triple: 'aarch64-unknown-linux-gnu',
    cpu: 'generic',
    features: '+neon',
    ...NARROW,
    fma: true,
    wideIntegers: false,
  },
};

const NEEDS = { avx512: ['avx512f', 'avx512vl', 'avx512bw', 'avx512dq', 'avx512cd'], avx2: ['avx2', 'fma', 'bmi2'] };

export interface Machine {
  readonly cores: number;
  readonly llvm: string | undefined;
  /** The levels that it can run, best first. Without the addon there are none. */
  readonly levels: readonly Simd[];
  readonly targets: ReadonlyMap<Simd, Target>;
}

function probe(): Machine {
  const addon = findAddon();
  if (typeof addon === 'string')
    return { cores: availableParallelism(), llvm: undefined, levels: [], targets: new Map() };
  const { triple, cpu, features, llvm } = addon.host();
  const present = new Set(features.split(','));
  const wide = (['avx512', 'avx2'] as const).filter((level) => NEEDS[level].every((name) => present.has(`+${name}`)));
  const levels: Simd[] = process.arch === 'x64' ? [...wide, 'sse'] : ['neon'];
  const targets = new Map(levels.map((level) => [level, { ...LEVELS[level], triple }]));
  const best = LEVELS[levels[0]];
  const permutedBytes = best.permutedBytes && present.has('+avx512vbmi') ? 1 : best.permutedBytes;
  targets.set(levels[0], { ...best, triple, cpu, features, permutedBytes });
  return { cores: addon.usableCores(), llvm, levels, targets };
}

let probed: Machine | undefined;

export function machine(): Machine {
  return (probed ??= probe());
}

/** The target of a level, whether or not this machine can run it. */
export function targetOf(level: Simd): Target {
  return machine().targets.get(level) ?? LEVELS[level];
}
