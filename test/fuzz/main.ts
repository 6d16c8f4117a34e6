/** `npm run fuzz -- [--count N] [--seed N] [--shrink SECONDS]`. A failing program goes to stdout, the rest to stderr. */
import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { fuzz } from './campaign';
import type { Tally } from './tally';

const PROGRESS_EVERY = 500;

function wholeNumber(name: string, text: string): number {
  if (!/^\d+$/.test(text)) throw new RangeError(`--${name} must be a whole number, not '${text}'`);
  return Number(text);
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      count: { type: 'string', default: '5000' },
      seed: { type: 'string', default: String(randomInt(2 ** 31)) },
      shrink: { type: 'string', default: '60' },
    },
  });
  const seed = wholeNumber('seed', values.seed);
  const count = wholeNumber('count', values.count);
  const shrinkSeconds = wholeNumber('shrink', values.shrink);
  const onKernel = ({ kernels }: Tally): void => {
    if (kernels % PROGRESS_EVERY === 0 && kernels < count) console.error(`${kernels} of ${count}`);
  };

  console.error(`Seed ${seed}`);
  const { tally, program } = await fuzz({ seed, count, shrinkSeconds, onKernel });
  console.error(`${tally}\n${program ? 'The last one failed. Shrunk, it is:\n' : 'All agree with V8.'}`);
  if (!program) return;
  console.log(program);
  process.exitCode = 1;
}

void main();
