import { describe, expect, it } from 'vitest';
import { agree, compiled, over, parallel, type Kernel } from './support/check';
import { STATEMENTS } from './support/programs';

describe.each(Object.entries(STATEMENTS))('%s', (_, kernel) => {
  it('runs in parallel', () => {
    expect(parallel(over(kernel)).plan.engine).toBe('cpu');
  });
});

describe('what cannot be compiled runs in V8, once for each item and in order', () => {
  it.each<[string, Kernel]>([
    [
      'a clock',
      ({ ints }) =>
        (i) =>
          (ints[i] += Date.now() > 0 ? 1 : 2),
    ],
    [
      'I/O',
      ({ ints }) =>
        (i) =>
          (ints[i] += process.cwd().length),
    ],
    [
      'a proxy',
      ({ out }) => {
        let reads = 0;
        const counter = new Proxy({ next: 0 }, { get: () => reads++ });
        return (i) => (out[i] = counter.next);
      },
    ],
  ])('%s', (_, kernel) => {
    expect(agree(over(kernel)).plan).toMatchObject({ engine: 'js', parallel: false });
  });

  it('but not when the captures rule it out', () => {
    const kernel: Kernel = ({ out }) => {
      const { verbose } = { verbose: false };
      return (i) => (out[i] = verbose ? Date.now() : i);
    };
    expect(compiled(over(kernel)).plan.parallel).toBe(true);
  });
});
