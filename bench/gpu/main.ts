// abreast on the GPU, beside CUDA C on resident data and Numba from host arrays. It needs Python with CuPy and Numba.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { configure, info, parallelFor, toDevice } from 'abreast';
import { kernels, type GpuKernel, type Numbers } from './kernels';

interface Peers {
  /** In GB/s, of a copy on the GPU. */
  readonly bandwidth: number;
  readonly kernels: Record<string, { cuda: number; numba: number; digest: string }>;
}

const ROUNDS = 6;
const LAUNCHES = 30;

function timeOf(run: () => void): number {
  const started = performance.now();
  run();
  return performance.now() - started;
}

const startUp = timeOf(() => configure({ device: 'gpu' }));
const marker = toDevice(new Int32Array(1));

/** Launches on resident data run on after their calls, and a read waits for them. */
function bestTime(run: () => void, repeats: number): number {
  const round = (): void => {
    for (let k = 0; k < repeats; k++) run();
    marker.read();
  };
  return Math.min(...Array.from({ length: ROUNDS }, () => timeOf(round) / repeats));
}

function measure({ range, arrays, body }: GpuKernel) {
  const run = (args: Numbers[]): void => parallelFor(range, body as () => void, { args });
  const onHost = arrays();
  const resident = onHost.map((array) => toDevice(array));
  const first = timeOf(() => run(resident));
  const [residentMs, hostMs] = [bestTime(() => run(resident), LAUNCHES), bestTime(() => run(onHost), 1)];
  const digests = [resident.at(-1)!.read(), onHost.at(-1)!].map((out) => createHash('sha1').update(out).digest('hex'));
  for (const array of resident) array[Symbol.dispose]();
  return { first, residentMs, hostMs, digests, bytes: onHost.reduce((sum, array) => sum + array.byteLength, 0) };
}

const script = join(__dirname, '../../../bench/gpu/peers.py');
const peers = JSON.parse(execFileSync('python3', [script], { encoding: 'utf8' })) as Peers;
console.log(`${info().gpu}; driver start ${startUp.toFixed(0)} ms; copy bandwidth ${peers.bandwidth.toFixed(0)} GB/s`);
const rows = Object.entries(kernels).map(([name, kernel]) => {
  const { first, residentMs, hostMs, digests, bytes } = measure(kernel);
  const { cuda, numba, digest } = peers.kernels[name];
  if (digests.some((each) => each !== digest)) throw new Error(`${name}: the result differs from that of CUDA C`);
  const share = kernel.streams ? `${((100 * bytes) / residentMs / 1e6 / peers.bandwidth).toFixed(0)}%` : '';
  return { name, share, numbers: [cuda, residentMs, cuda / residentMs, numba, hostMs, numba / hostMs, first] };
});

const printRow = (name: string, cells: string[]): void =>
  console.log(name.padEnd(15) + cells.map((cell) => cell.padStart(12)).join(''));
const meanOf = (k: number): string =>
  Math.exp(rows.reduce((sum, { numbers }) => sum + Math.log(numbers[k]), 0) / rows.length).toFixed(2);
printRow('', ['CUDA C ms', 'resident ms', 'vs CUDA C', 'Numba ms', 'host ms', 'vs Numba', 'first ms', 'bandwidth']);
for (const { name, share, numbers } of rows) printRow(name, [...numbers.map((x) => x.toPrecision(3)), share]);
printRow('geometric mean', ['', '', meanOf(2), '', '', meanOf(5), meanOf(6)]);

const bump = (i: number, array: Numbers): number => array[i]++;
const options = { args: [marker] as [Numbers] };
const launch = (): void => parallelFor(1, bump, options);
const [queued, awaited] = [bestTime(launch, 3000), bestTime(() => (launch(), marker.read()), 1000)];
console.log(
  `A warm launch with args: ${(1000 * queued).toFixed(1)} µs, or ${(1000 * awaited).toFixed(1)} µs with a read of its result`,
);
