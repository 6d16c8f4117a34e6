// Loads the example server on loopback, and then the same server on Piscina. Usage: main.ts [seconds]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { PGM_HEADER } from '../../examples/support/http';
import { blurPlainly } from './plain';
import type { Figures } from './process';

const CONNECTIONS = 64;
const RADII = [4, 6, 8];
/** In milliseconds. One request in three is dropped within this time. */
const DROPPED_WITHIN = 20;
const PERIODS = 4;

const seconds = Number(process.argv[2] ?? 12);
const expected = RADII.map((radius) =>
  Buffer.concat([Buffer.from(PGM_HEADER), Buffer.from(blurPlainly(radius).buffer)]),
);

async function load(engine: string): Promise<void> {
  const server = fork(require.resolve('./process'), [engine]);
  const [port] = (await once(server, 'message')) as [number];
  const agent = new Agent({ keepAlive: true });
  const tally = { sent: 0, right: 0, wrong: 0, dropped: 0 };
  let isOver = false;

  async function request(): Promise<void> {
    const serial = tally.sent++;
    const which = Math.floor(serial / 3) % RADII.length;
    const signal = serial % 3 === 0 ? AbortSignal.timeout(serial % DROPPED_WITHIN) : undefined;
    try {
      const sent = get({ host: '127.0.0.1', port, path: `/?radius=${RADII[which]}`, agent, signal }).on(
        'error',
        () => {},
      );
      const [response] = await once(sent, 'response');
      tally[(await buffer(response)).equals(expected[which]) ? 'right' : 'wrong']++;
    } catch (error) {
      if (signal?.aborted) tally.dropped++;
      else if (!isOver) throw error;
    }
  }

  async function figuresAfter(time: number): Promise<Figures> {
    await sleep(time);
    server.send('figures');
    return (await once(server, 'message'))[0] as Figures;
  }

  const clients = Array.from({ length: CONNECTIONS }, async () => {
    while (!isOver) await request();
  });
  const period = (1000 * seconds) / PERIODS;
  await figuresAfter(period);
  const [rightBefore, started] = [tally.right, performance.now()];
  const periods: Figures[] = [];
  while (periods.length < PERIODS) periods.push(await figuresAfter(period));
  const rate = (1000 * (tally.right - rightBefore)) / (performance.now() - started);
  isOver = true;
  server.kill();
  await Promise.all(clients);

  const listed = (key: keyof Figures, digits: number): string =>
    periods.map((each) => each[key].toFixed(digits)).join(', ');
  console.log(
    `${engine}: ${rate.toFixed(1)} responses a second; ${tally.right} right, ${tally.wrong} wrong, ${tally.dropped} dropped`,
  );
  console.log(
    `  event-loop delay at p99, ms: ${listed('delayAtP99', 1)}\n  resident MB: ${listed('residentMegabytes', 0)}`,
  );
  if (tally.wrong > 0) process.exitCode = 1;
}

void load('abreast').then(() => load('Piscina'));
