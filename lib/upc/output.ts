import { writeSync } from 'node:fs';

const pause = new Int32Array(new SharedArrayBuffer(4));

function writeAll(descriptor: number, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) {
    try {
      done += writeSync(descriptor, bytes, done);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      // The pipe is full.
      Atomics.wait(pause, 0, 0, 1);
    }
  }
}

function writeDirectly(stream: NodeJS.WriteStream, descriptor: number): void {
  stream._writev = (chunks, done) => {
    try {
      for (const { chunk, encoding } of chunks) writeAll(descriptor, Buffer.from(chunk, encoding));
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
  stream._write = (chunk, encoding, done) => stream._writev!([{ chunk, encoding }], done);
}

/**
 * A worker's output, and a process's to a full pipe, waits on the event loop, which a program at a barrier never
 * reaches. Written at once instead, it survives a failure, and barriers order it.
 */
export function writeOutputDirectly(): void {
  writeDirectly(process.stdout, 1);
  writeDirectly(process.stderr, 2);
}
