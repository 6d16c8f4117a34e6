import { expect, test } from 'vitest';
import { fuzz } from './fuzz/campaign';

test('generated kernels give what V8 gives', async () => {
  const { tally, program } = await fuzz({ seed: 1, count: 250, shrinkSeconds: 30 });
  if (program) expect.fail(`This program fails:\n\n${program}`);

  // Agreement means little unless the kernels reach the optimisations.
  expect(tally.share('compiled')).toBeGreaterThan(0.9);
  expect(tally.share('in parallel')).toBeGreaterThan(0.6);
  expect(tally.share('on lanes')).toBeGreaterThan(0.4);
  for (const trait of [
    'threw',
    'handed items to V8',
    'the flat index is run as rows',
    'lanes run along the inner loop',
    'the interior runs without its border tests',
  ]) {
    expect(tally.share(trait), trait).toBeGreaterThan(0.01);
  }
});
