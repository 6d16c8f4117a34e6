/** How many milliseconds `run` takes. */
export function time(run: () => void): number {
  const start = performance.now();
  run();
  return performance.now() - start;
}

/** The best of a few runs, which gives V8 the chance to optimise. */
export function bestTime(run: () => void): number {
  return Math.min(...Array.from({ length: 5 }, () => time(run)));
}
