/** Runs scenarios in another process, so that a crash or a hang is one more failure to shrink and print. */
import { spawn, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { BODY_MARK } from './generator/source';
import { judge, type Verdict } from './harness';
import { outline } from './outline';

/** In milliseconds. */
const PATIENCE = 20_000;
/** V8 and the inspector keep every script, so a process slowly grows. */
const SCENARIOS_PER_PROCESS = 1000;

/** The compiler makes much short-lived garbage. */
const ROOMY_NURSERY = '--min-semi-space-size=32';

const SERVER = `
  const abreast = require(${JSON.stringify(join(__dirname, '../../dist'))});
  const promises = require(${JSON.stringify(join(__dirname, '../../dist/promises'))});
  const judge = ${judge};
  const outline = ${outline};
  process.on('message', async (source) => {
    process.send(await judge(abreast, promises, require('node:vm').runInThisContext(source), outline));
  });`;

export class Runner {
  private child: ChildProcess | undefined;
  private serial = 0;

  run(scenario: string): Promise<Verdict> {
    if (++this.serial % SCENARIOS_PER_PROCESS === 0) this.stop();
    const child = (this.child ??= spawn(process.execPath, [ROOMY_NURSERY, '-e', SERVER], {
      stdio: ['ignore', 'inherit', 'pipe', 'ipc'],
    }));
    return new Promise((resolve) => {
      let stderr = '';
      const onStderr = (chunk: Buffer): void => void (stderr += chunk);
      const onClose = (code: number | null, signal: string | null): void =>
        fail(`the process died (${signal ?? code})\n${stderr}`);
      const timer = setTimeout(() => fail(`no result within ${PATIENCE} ms`), PATIENCE);
      const finish = (verdict: Verdict): void => {
        clearTimeout(timer);
        child.off('message', finish).off('close', onClose).stderr!.off('data', onStderr);
        resolve(verdict);
      };
      const fail = (failure: string): void => {
        this.stop();
        finish({ failure, loops: [], plans: [], threw: false });
      };
      child.on('message', finish).on('close', onClose).stderr!.on('data', onStderr);
      // If it cannot be sent, the process has died, and 'close' says how.
      child.send(`(${scenario.replace(BODY_MARK, `${BODY_MARK} ${this.serial}`)})`, () => {});
    });
  }

  stop(): void {
    this.child?.kill('SIGKILL');
    this.child = undefined;
  }
}

/** A program that shows the failure, and needs only the library. */
export function standalone(scenario: string, failure: string): string {
  return [
    failure.trimEnd().replace(/^/gm, '// '),
    scenario,
    `judge(require('abreast'), require('abreast/promises'), scenario, outline).then(({ failure }) => {\n  if (failure) throw new Error(failure);\n});`,
    `// The rest is the same in every report.\n${judge}\n${outline}\n`,
  ].join('\n\n');
}
