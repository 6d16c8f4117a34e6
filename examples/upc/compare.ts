import { spmd } from 'abreast/upc';

/** What each thread of an example returns. Only thread 0 has the values. */
export interface Outcome {
  readonly milliseconds: number;
  readonly values?: ArrayLike<unknown>;
}

/** Runs an example on threads, and checks it against its serial form. The command line may give the threads and the size. */
export async function compare(
  file: string,
  usualSize: number,
  serial: (size: number) => ArrayLike<unknown>,
): Promise<void> {
  const [threads, size = usualSize] = process.argv.slice(2).map(Number);
  const outcomes = await spmd<Outcome>(file, { threads, data: size });
  const { milliseconds, values = [] } = outcomes[0];
  const start = performance.now();
  const expected = serial(size);
  const serialTime = performance.now() - start;

  let isSame = values.length === expected.length;
  for (let i = 0; isSame && i < expected.length; i++) isSame = Object.is(values[i], expected[i]);
  console.log(`${outcomes.length} threads: ${milliseconds.toFixed(0)} ms. Serial: ${serialTime.toFixed(0)} ms.`);
  console.log(isSame ? `All ${expected.length} values are the same.` : 'The results differ.');
  if (!isSame) process.exitCode = 1;
}
