// The HTTP side of the picture server, apart from how it blurs.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { HEIGHT, MOST_RADIUS, WIDTH } from './blur';

export type Blur = (radius: number, signal: AbortSignal) => Promise<Uint8ClampedArray>;

export const PGM_HEADER = `P5\n${WIDTH} ${HEIGHT}\n255\n`;

/** Answers `/?radius=N` with a PGM picture, and gives the port that it listens on. */
export async function serve(blur: Blur, port: number): Promise<number> {
  const server = createServer(async (request, response) => {
    const radius = Number(new URLSearchParams(request.url!.split('?')[1]).get('radius') ?? 4);
    if (!Number.isInteger(radius) || radius < 0 || radius > MOST_RADIUS)
      return response.writeHead(400).end(`radius must be a whole number from 0 to ${MOST_RADIUS}\n`);

    const leaving = new AbortController();
    response.on('close', () => response.writableFinished || leaving.abort());
    try {
      const pixels = await blur(radius, leaving.signal);
      const length = PGM_HEADER.length + pixels.length;
      response.writeHead(200, { 'content-type': 'image/x-portable-graymap', 'content-length': length });
      response.write(PGM_HEADER);
      return response.end(new Uint8Array(pixels.buffer));
    } catch (error) {
      if (!leaving.signal.aborted) console.error(error);
      return response.writeHead(500).end();
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}
