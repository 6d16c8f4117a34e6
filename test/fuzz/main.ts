/**
 * `npm run fuzz -- [--count N] [--seed N] [--from N] [--matching REGEXP] [--processes N] [--failures N]
 * [--seconds N] [--shrink SECONDS]`. Failing programs go to stdout, the rest to stderr.
 */
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { info } from '../../dist';
import { fuzz } from './campaign';

const PROGRESS_EVERY = 500;

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      count: { type: 'string', default: '5000' },
      seed: { type: 'string', default: String(randomInt(2 ** 31)) },
      from: { type: 'string', default: '0' },
      matching: { type: 'string', default: '' },
      seconds: { type: 'string', default: '0' },
      processes: { type: 'string', default: String(info().cores) },
      failures: { type: 'string', default: '1' },
      shrink: { type: 'string', default: '60' },
    },
  });
  const option = (name: keyof typeof values, least = 0): number => {
    const text = values[name];
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new RangeError(`--${name} must be a whole number from ${least} up, not '${text}'`);
  };
  const [seed, count] = [option('seed'), option('count', 1)];

  console.error(`Seed ${seed}`);
  const tally = await fuzz({
    seed,
    count,
    from: option('from'),
    matching: new RegExp(values.matching),
    seconds: option('seconds'),
    processes: option('processes', 1),
    mostFailures: option('failures', 1),
    shrinkSeconds: option('shrink'),
    onKernel({ kernels }) {
      if (kernels % PROGRESS_EVERY === 0 && kernels < count) console.error(`${kernels} of ${count}`);
    },
    onFailure: console.log,
  });
  const rate = (tally.kernels / process.uptime()).toFixed(1);
  console.error(
    `${tally}\n${tally.failures > 0 ? `${tally.failures} failed` : 'All agree with V8'}, at ${rate} a second.`,
  );
  if (tally.failures > 0) process.exitCode = 1;
}

void main();
