/** Compiles a few loops on each device that is here, and compares them with V8. */
import type { Info } from '../index';
import { crossCheck, type Api } from '../testing';

const N = 10_007;

function withArgs({ parallelFor, parallelReduce }: Api): unknown {
  const [a, hashes] = [Float64Array.from({ length: N }, (_, i) => i / 7), new Int32Array(N)];
  parallelFor(N, (i, a, hashes) => (hashes[i] = ((a[i] % 3) * 1e9) ^ (i << 7)), { args: [a, hashes] });
  return [
    hashes,
    parallelReduce(
      N,
      (i, a) => 1 / (1 + a[i]),
      (p, q) => p + q,
      0,
      { args: [a] },
    ),
  ];
}

function withCaptures({ parallelFor }: Api): unknown {
  const out = new Float64Array(N);
  const wave = (x: number): number => Math.sin(x) * Math.exp(-x / 500);
  parallelFor(N, (i) => (out[i] = wave(i / 3)));
  return out;
}

/** Says what passed, or throws. */
export function selfTest({ captures, gpu }: Info): string {
  const scenarios = captures ? [withArgs, withCaptures] : [withArgs];
  for (const device of gpu ? (['cpu', 'gpu'] as const) : (['cpu'] as const))
    for (const scenario of scenarios) crossCheck(scenario, { device, ensure: 'parallel' });
  return `compiled loops gave V8's bits on the CPU${gpu ? ' and the GPU' : ''}`;
}
