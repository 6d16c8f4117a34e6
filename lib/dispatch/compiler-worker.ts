/** The program of the thread that compiler-thread.ts starts. */
import { parentPort } from 'node:worker_threads';
import { compile, type Compilable, type Request } from '../compiler';
import { Unsupported } from '../compiler/obstacle';

const port = parentPort!;
port.on('messageerror', () => port.postMessage(undefined));
port.on('message', (question: [Compilable, Request]) => {
  try {
    port.postMessage(compile(...question));
  } catch (error) {
    port.postMessage(error instanceof Unsupported ? error.obstacle : undefined);
  }
});
