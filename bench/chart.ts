// Draws each side's speed over the V8 loop, from what `npm run bench -- --json figures.json` wrote.
// Usage: node scripts/run.mjs bench/chart.ts figures.json [docs/speed.svg]
import { readFileSync, writeFileSync } from 'node:fs';
import { geometricMean, PEER_NAMES, type PeerName, type Report, type Row } from './report';

/** Mid tones on no background, which show on white and on black alike. */
const COLOURS = { text: '#768390', peer: '#8b949e', abreast: '#2f81f7' };
const PANEL = { width: 330, label: 62, longestBar: 205, top: 30 };
const BAR = { height: 16, pitch: 24 };

type Side = PeerName | 'abreast';

const timeOf = (row: Row, side: Side) => (side === 'abreast' ? row.abreast : row.peers[side])?.ms;

function text(x: number, y: number, content: string, attributes = ''): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x.toFixed(0)}" y="${y}"${attributes}>${escaped}</text>`;
}

function drawBar(left: number, line: number, side: Side, speed: number, fastest: number): string[] {
  const [x, y] = [left + PANEL.label, PANEL.top + line * BAR.pitch];
  const width = (PANEL.longestBar * speed) / fastest;
  const fill = side === 'abreast' ? COLOURS.abreast : COLOURS.peer;
  const baseline = y + BAR.height - 3;
  return [
    text(x - 8, baseline, side, ' text-anchor="end"'),
    `<rect x="${x}" y="${y}" width="${width.toFixed(1)}" height="${BAR.height}" rx="2" fill="${fill}"/>`,
    text(x + width + 6, baseline, `${speed.toFixed(1)}x`),
  ];
}

function draw({ machine, effort, peers, rows }: Report): string {
  const sides: Side[] = [...PEER_NAMES.filter((name) => name in peers), 'abreast'];
  // Means over different kernels could not be compared.
  const common = rows.filter((row) => sides.every((side) => timeOf(row, side)));
  const aside = common.filter((row) => row.heldAside);
  if (common.length === 0) throw new Error('No kernel has a time for every side.');
  const panels = [
    { title: `The ${common.length} kernels that every side can run`, rows: common },
    { title: `The ${aside.length} of them that were written last`, rows: aside },
  ]
    .filter((panel) => panel.rows.length > 0)
    .map(({ title, rows }) => ({
      title,
      speeds: sides.map((side) => geometricMean(rows.map((row) => row.v8Ms / timeOf(row, side)!))),
    }));

  const fastest = Math.max(...panels.flatMap((panel) => panel.speeds));
  const [width, height] = [2 * PANEL.width, PANEL.top + sides.length * BAR.pitch + 24];
  const caption = `Speed over the plain V8 loop, by geometric mean. ${machine.cpu}, ${effort.threads} threads.`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"` +
      ` role="img" font-family="system-ui, sans-serif" font-size="13" fill="${COLOURS.text}">`,
    '<title>Speed over the plain V8 loop</title>',
    ...panels.flatMap(({ title, speeds }, k) => [
      text(k * PANEL.width + 4, 16, title, ' font-weight="600"'),
      ...speeds.flatMap((speed, line) => drawBar(k * PANEL.width, line, sides[line], speed, fastest)),
    ]),
    text(4, height - 8, caption, ' font-size="12"'),
    '</svg>\n',
  ].join('\n');
}

const [figures, file = 'docs/speed.svg'] = process.argv.slice(2);
if (figures === undefined) {
  console.error('Usage: node scripts/run.mjs bench/chart.ts figures.json [docs/speed.svg]');
  process.exitCode = 1;
} else {
  writeFileSync(file, draw(JSON.parse(readFileSync(figures, 'utf8')) as Report));
}
