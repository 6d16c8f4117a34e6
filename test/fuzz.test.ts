import { expect, test } from 'vitest';
import { fuzz, type Campaign } from './fuzz/campaign';

async function tallyOf(kernels: Pick<Campaign, 'count' | 'matching'>) {
  const failures: string[] = [];
  const onFailure = (program: string) => failures.push(program);
  const tally = await fuzz({ ...kernels, seed: 1, processes: 2, shrinkSeconds: 30, onFailure });
  if (failures.length > 0) expect.fail(`This program fails:\n\n${failures[0]}`);
  return tally;
}

test('generated loops over rows give what V8 gives', async () => {
  const tally = await tallyOf({ count: 1500, matching: /sums\[/ });
  for (const trait of [
    'each lane reads neighbouring elements at once',
    'a walk along a row takes several rounds at a time',
    'several rows share their loads',
    'an inner loop checks its bounds once',
    'the starts of the rows are checked to be in order',
    'the positions are checked to lie within a row',
    "a float sum's terms are worked out side by side, and added in order",
    'independent',
    'toDevice',
  ]) {
    expect(tally.share(trait), trait).toBeGreaterThan(0);
  }
});

test('generated kernels give what V8 gives', async () => {
  const tally = await tallyOf({ count: 250 });

  // Agreement means little unless the kernels reach the optimisations.
  expect(tally.share('compiled')).toBeGreaterThan(0.8);
  expect(tally.share('in parallel')).toBeGreaterThan(0.55);
  expect(tally.share('on lanes')).toBeGreaterThan(0.4);
  for (const trait of [
    'parallelReduce',
    'parallelScan',
    'parallelMap',
    'parallelFilter',
    'promised',
    'timeout',
    'threw',
    'handed items to V8',
    'the flat index is run as rows',
    'lanes run along the inner loop',
    'the interior runs without its border tests',
    'a counter or an extreme is a reduction',
    'a histogram has private copies',
    'the lanes are 16 bits wide',
    'a variable that items overwrite is private to each',
  ]) {
    expect(tally.share(trait), trait).toBeGreaterThan(0);
  }
});
