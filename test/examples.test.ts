// Runs each example under `abreast verify`, which compiles its loops whatever their size, and compares them with V8.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import sharp from 'sharp';
import { describe, expect, test } from 'vitest';
import { makeProject, ROOT } from './support/project';

const { folder, abreast, node, write } = makeProject(['commander', 'sharp', 'csv-parse', '@turf', 'pngjs']);
const entryPoints = [join(ROOT, 'examples/*.ts'), join(ROOT, 'examples/support/*.ts')];
buildSync({ entryPoints, outdir: folder, format: 'cjs' });

/** Gives what the program printed. */
async function verified(example, ...args) {
  const { status, stdout, stderr } = await abreast(['verify', '--json', `${example}.js`, '--', ...args]);
  expect(status, stderr + stdout).toBe(0);
  for (const loop of JSON.parse(stdout).loops)
    expect(loop).toMatchObject({ engine: 'cpu', parallel: true, bailed: 0, compared: loop.calls });
  return stderr;
}

const picture = (name) => sharp(join(folder, name));
const noise = () =>
  sharp(Buffer.from(Array.from({ length: 3 * 40 * 30 }, (_, i) => i ** 3 % 251)), {
    raw: { width: 40, height: 30, channels: 3 },
  });

test('edges', async () => {
  expect(await verified('edges', write('in.png', await noise().png().toBuffer()))).toContain('The bits match.');
});

test('ray-tracer', async () => {
  await verified('ray-tracer', '--width', '64');
  const { data, info } = await picture('spheres.png').raw().toBuffer({ resolveWithObject: true });
  const [red, green] = data.subarray(3 * (20 * 64 + 10));
  expect([info.width, info.height, red > 1.5 * green]).toEqual([64, 36, true]);
});

describe('photo', () => {
  test('turns a photograph upright', async () => {
    await verified('photo', write('turned.jpg', await noise().withMetadata({ orientation: 6 }).jpeg().toBuffer()));
    expect(await picture('painting.png').metadata()).toMatchObject({ width: 30, height: 40 });
  });

  test.each(['grey16', 'cmyk'])('takes %s', async (space) => {
    const file = write(`${space}.tif`, await noise().toColourspace(space).tiff({ compression: 'lzw' }).toBuffer());
    expect((await node(['photo.js', file, '--out', 'out.JPG'])).stderr).toBe('');
    const { channels } = await picture('out.JPG').stats();
    expect(channels.map(({ mean }) => Math.abs(mean - 128) < 40)).toEqual([true, true, true]);
  });

  test('does not write over its input', async () => {
    const file = write('same.png', await noise().png().toBuffer());
    expect(await node(['photo.js', file, '--out', file])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('overwrite'),
    });
  });
});

describe('options', () => {
  // The American put of Hull's "Options, Futures, and Other Derivatives" is worth 4.28.
  const WORTH = /BIRCH.* 428\d\d /;
  const NAMES = 'symbol,type,quantity,spot,strike,years,volatility,rate\n';

  test('prices the sample', async () => expect(await verified('options')).toMatch(WORTH));

  test.each([
    [
      'German',
      '\ufeffBuch;;\r\n;;\r\nRate; Symbol;Type;Quantity;Spot;Strike;Years;Volatility\r\n10 %;BIRCH;Put;10.000;50,00 €;50;0,4167;40%\r\n;;\r\n',
      'utf8',
    ],
    ['Unicode text', `\ufeff${NAMES.replaceAll(',', '\t')}BIRCH\tP\t"10,000"\t$50\t50\t.4167\t0.4\t1E-1\n`, 'utf16le'],
  ])("takes a spreadsheet's %s", async (_, text, encoding) => {
    expect((await node(['options.js', write('saved.csv', Buffer.from(text, encoding))])).stdout).toMatch(WORTH);
  });

  test.each([
    ['A,put,"1,000",50,50,1,40%,1%', /line 2: the quantity '1,000' can be read in two ways/],
    ['A,put,1,50,,1,0.4,0.1', /line 2: the strike '' is not a number/],
    ['A,put,1,50,50,1,40,0.1', /line 2: write volatility/],
  ])('does not guess at %s', async (row, message) => {
    expect(await node(['options.js', write('bad.csv', NAMES + row)])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(message),
    });
  });
});

test('spatial-join minds holes and multipolygons', async () => {
  await verified('spatial-join');
  const { features } = JSON.parse(readFileSync(join(folder, 'joined.geojson'), 'utf8'));
  const regions = features.map(({ properties }) => properties.region);
  expect(regions).toEqual(['Lakeside', null, 'Two Isles', 'Two Isles', 'Wedge', null]);
});

test('search finds a misspelt line', async () => {
  const file = write('notes.txt', '\ufeffBuy apples\r\n\r\nRenew the passport\r\nMend the bicycle\r\n');
  expect((await verified('search', 'pasport renewal', file)).split('\n')[1]).toContain(
    'notes.txt:3  Renew the passport',
  );
});
