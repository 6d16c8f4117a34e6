// `npm run test:gpu -- [kernels]`: the differential suite and then the fuzzer, on this machine's GPU.
import { spawnSync } from 'node:child_process';
import { configure, info } from '../../dist';

// Compiled along with this file, and run below.
import type {} from '../fuzz/main';

const MOST_PROCESSES = 8;

configure({ device: 'gpu' });
console.log(info().gpu);
const processes = String(Math.min(info().cores, MOST_PROCESSES));
const fuzzer = [require.resolve('../fuzz/main'), '--count', process.argv[2] ?? '3500', '--processes', processes];
for (const [args, device] of [
  [['--test-reporter=spec', require.resolve('./suite')], 'cpu'],
  [fuzzer, 'gpu'],
] as const) {
  const { status } = spawnSync(process.execPath, args, {
    stdio: 'inherit',
    env: { ...process.env, ABREAST_DEVICE: device },
  });
  if (status !== 0) process.exitCode = 1;
}
