/** The process that `abreast run` starts. Under MPI, `spmd` returns only on rank 0. */
import { writeFileSync } from 'node:fs';
import { spmd } from '../upc';
import { EXIT, toJson } from './output';
import type { Order } from './run';

const { program, threads, data, json, resultsFile } = JSON.parse(process.argv[2]) as Order;
process.argv.splice(1, 2, program);

spmd(program, { threads, data })
  .then((results) => {
    if (json) return writeFileSync(resultsFile, toJson(results));
    results.forEach((result, thread) => result === undefined || console.log('Thread %d returned %O', thread, result));
  })
  .catch((error: Error & { status?: number; thread?: number }) => {
    if (error.thread === undefined || error.status !== undefined) console.error(`abreast: ${error.message}`);
    else console.error('Thread %d failed: %O', error.thread, error);
    process.exitCode = error.thread === undefined ? EXIT.unable : (error.status ?? 0) % 256 || EXIT.failed;
  });
