/** `abreast bench`: runs bench/main.ts, which the package holds compiled. */
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { addon } from '../addon';
import { EXIT, printJson, type Output } from './output';
import { ROOT, runProcess, withScratchFile } from './programs';

export interface BenchOptions extends Output {
  readonly peers?: string;
  readonly check?: boolean;
}

const PROGRAM = join(ROOT, 'out', 'bench', 'main.js');

export function bench(kernels: string[], { json, peers, check }: BenchOptions): Promise<number> {
  // Without it there is nothing to time, and this says how to mend that.
  addon();
  if (!existsSync(PROGRAM))
    throw new Error(`The benchmarks have not been compiled. Run \`npm run prepare\` in ${ROOT}`);
  return withScratchFile(async (file) => {
    const options = [...(peers ? ['--peers', peers] : []), ...(check ? ['--check'] : []), '--json', file];
    const env = { BENCH_CACHE: dirname(file) };
    const status = await runProcess(process.execPath, [PROGRAM, ...options, '--', ...kernels], { json, env });
    if (json) printJson({ ok: status === EXIT.ok, ...(JSON.parse(readFileSync(file, 'utf8') || '{}') as object) });
    return status;
  });
}
