/** Runs the compiler's passes on a worker thread. */
import { join } from 'node:path';
import { clearTimeout, setTimeout } from 'node:timers';
import { Worker } from 'node:worker_threads';
import { addon } from '../addon';
import type { Compilable, Compilation, Request } from '../compiler';
import type { Obstacle } from '../compiler/obstacle';
import { log } from './log';

/** In milliseconds. An idle thread holds some tens of megabytes, and a new one starts cold. */
const IDLE_LIFE = 30_000;
const STACK_MB = 8;
/** V8 aborts the process if a thread cannot reserve its code range, of up to 512 MB, or then grow its heap. */
const ROOM_NEEDED = 2 ** 30;

type Question = readonly [Compilable, Request];
/** Nothing if the thread could not do it, which is no reason to think that the caller cannot. */
export type Answer = Compilation | Obstacle | undefined;

class CompilerThread {
  /** It inherits no flags and no environment, which could load the program's own hooks into it. */
  private readonly worker = new Worker(join(__dirname, 'compiler-worker.js'), {
    ...{ name: 'abreast compiler', execArgv: [], env: {} },
    resourceLimits: { stackSizeMb: STACK_MB },
  });
  /** It answers in order. */
  private readonly askers: ((answer: Answer) => void)[] = [];
  private idleTimer: NodeJS.Timeout | undefined;

  constructor() {
    this.worker.on('message', (answer: Answer) => this.answer(answer));
    this.worker.on('messageerror', () => this.answer(undefined));
    this.worker.on('error', (error) => log('the compiler thread failed: %O', error));
    this.worker.on('exit', () => {
      if (thread === this) thread = undefined;
      for (const asker of this.askers.splice(0)) asker(undefined);
    });
    this.rest();
  }

  ask(question: Question): Promise<Answer> {
    this.worker.postMessage(question);
    clearTimeout(this.idleTimer);
    this.worker.ref();
    return new Promise((resolve) => this.askers.push(resolve));
  }

  private answer(answer: Answer): void {
    this.askers.shift()!(answer);
    if (this.askers.length === 0) this.rest();
  }

  private rest(): void {
    this.worker.unref();
    this.idleTimer = setTimeout(() => {
      if (thread === this) thread = undefined;
      void this.worker.terminate();
    }, IDLE_LIFE).unref();
  }
}

let thread: CompilerThread | undefined;

export function compileElsewhere({ kernel, exclusive }: Compilable, request: Request): Promise<Answer> {
  try {
    if (!thread && !addon().hasRoomFor(ROOM_NEEDED)) throw new Error('The limits on memory leave no room for it');
    return (thread ??= new CompilerThread()).ask([{ kernel, exclusive }, request]);
  } catch (error) {
    log('there is no compiler thread: %O', error);
    return Promise.resolve(undefined);
  }
}
