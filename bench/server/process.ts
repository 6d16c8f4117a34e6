// Usage: fork process.js abreast|Piscina. It sends its port, and answers each message with its figures since the last.
import { availableParallelism } from 'node:os';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { Piscina } from 'piscina';
import { blur } from '../../examples/server';
import { serve, type Blur } from '../../examples/support/http';

export interface Figures {
  /** In milliseconds. */
  readonly delayAtP99: number;
  readonly residentMegabytes: number;
}

function onPiscina(): Blur {
  const threads = availableParallelism();
  const pool = new Piscina({
    filename: require.resolve('./plain'),
    name: 'blurAndMove',
    minThreads: threads,
    maxThreads: threads,
  });
  return (radius, signal) => pool.run(radius, { signal });
}

const delays = monitorEventLoopDelay({ resolution: 1 });
delays.enable();
process.on('disconnect', () => process.exit());
process.on('message', () => {
  const figures: Figures = {
    delayAtP99: delays.percentile(99) / 1e6,
    residentMegabytes: process.memoryUsage.rss() / 2 ** 20,
  };
  delays.reset();
  process.send!(figures);
});
void serve(process.argv[2] === 'abreast' ? blur : onPiscina(), 0).then((port) => process.send!(port));
