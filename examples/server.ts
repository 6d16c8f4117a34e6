// Blurs a picture for each request, with the event loop free, and stops when the client leaves.
// Usage: node scripts/run.mjs examples/server.ts [port]
import { parallelFor } from 'abreast/promises';
import { blurredAt, HEIGHT, WIDTH } from './support/blur';
import { serve } from './support/http';

export async function blur(radius: number, signal: AbortSignal): Promise<Uint8ClampedArray> {
  const pixels = new Uint8ClampedArray(WIDTH * HEIGHT);
  await parallelFor([HEIGHT, WIDTH], (y, x) => (pixels[y * WIDTH + x] = blurredAt(y, x, radius)), { signal });
  return pixels;
}

if (require.main === module) {
  const port = Number(process.argv[2] ?? 8080);
  serve(blur, port).then(
    (found) => console.log(`Try: curl -o blurred.pgm 'http://127.0.0.1:${found}/?radius=6'`),
    ({ message }: Error) => {
      console.error(`Cannot listen on port ${process.argv[2] ?? port}, so name another. ${message}`);
      process.exitCode = 1;
    },
  );
}
