/** What each worker of `spmd` runs. */
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { parentPort } from 'node:worker_threads';
import { configure } from '../dispatch/settings';
import { agree } from './barriers';
import { membership, MYTHREAD, self } from './identity';
import { writeOutputDirectly } from './output';
import type { Report } from './spmd';

/** TypeScript's CommonJS output has its default export one level down. */
function programOf(module: { default?: unknown }): ((data: unknown) => unknown) | undefined {
  const candidates = [module.default, (module.default as typeof module | undefined)?.default];
  return candidates.find((each) => typeof each === 'function') as ReturnType<typeof programOf>;
}

async function main(): Promise<void> {
  const { url, data, cores } = membership!;
  writeOutputDirectly();
  configure({ threads: cores });
  // All threads run the same loops, and would give the same warnings.
  if (MYTHREAD > 0) configure({ warnings: false });

  const program = programOf(await import(url));
  // A plain script has ended when it has nothing left to wait for.
  const result = program ? await program(data) : void (await once(process, 'beforeExit'));
  // Warnings and unhandled rejections come out on a later turn.
  await setImmediate();
  agree('exit');
  parentPort!.postMessage({ abreastUpc: { result } } satisfies Report);
  process.off('exit', abort);
  process.exit();
}

/** Wakes the others at once, however busy the main thread is. */
function abort(): void {
  self().abort();
}

function canClone(value: unknown): boolean {
  try {
    structuredClone(value);
    return true;
  } catch {
    return false;
  }
}

/** Node sends an error as mere text if a property cannot be cloned, as a pointer cannot. A DOMException's are accessors. */
function portable(error: unknown): unknown {
  if (!(error instanceof Error)) return error;
  if (!(error instanceof DOMException)) {
    for (const key of Object.getOwnPropertyNames(error))
      if (!canClone(Reflect.get(error, key))) Reflect.deleteProperty(error, key);
    return error;
  }
  return Object.assign(new Error(error.message), { name: error.name, code: error.code, stack: error.stack });
}

process.on('exit', abort);
main().catch((error: unknown) => {
  abort();
  // An uncaught exception reaches the main thread with its class and properties, which a message would lose.
  process.removeAllListeners('uncaughtException');
  process.nextTick(() => {
    throw portable(error);
  });
});
