// abreast's side of programs.cc, with the same arguments and output.
import { writeFileSync } from 'node:fs';
import { barrier, fence, MYTHREAD, sharedArray, spmd, THREADS } from '../../dist/upc';
import type { Outcome } from '../../examples/upc/compare';
import '../../examples/upc/heat';
import '../../examples/upc/random-access';
import '../../examples/upc/sample-sort';

function microsecondsOf(calls: number, call: () => unknown): number {
  let least = Infinity;
  for (let round = 0; round < 20; round++) {
    barrier();
    const start = performance.now();
    for (let k = 0; k < calls; k++) call();
    least = Math.min(least, performance.now() - start);
  }
  return (least * 1e3) / calls;
}

function timeCalls(count: number): void {
  const a = sharedArray(Float64Array, THREADS);
  const figures = {
    barrier: microsecondsOf(count, barrier),
    put: microsecondsOf(MYTHREAD === 0 ? count : 0, () => {
      a.set(1, 1);
      fence();
    }),
    get: microsecondsOf(MYTHREAD === 0 ? count : 0, () => a.get(1)),
  };
  if (MYTHREAD === 0) console.log(JSON.stringify(figures));
}

async function timeExample(name: string, size: number, file: string): Promise<void> {
  const [{ milliseconds, values }] = await spmd<Outcome>(require.resolve(`../../examples/upc/${name}`), { data: size });
  writeFileSync(file, values as Uint8Array);
  console.log(JSON.stringify({ milliseconds }));
}

const [name, size, file] = process.argv.slice(2);
if (name === 'calls') timeCalls(Number(size));
else timeExample(name, Number(size), file);
