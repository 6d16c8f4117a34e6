// Finds the region that each point of one GeoJSON file lies in, among the polygons of another.
// Usage: node scripts/run.mjs examples/spatial-join.ts [points.geojson regions.geojson] [--out joined.geojson]
import { flattenEach } from '@turf/meta';
import { parallelMap } from 'abreast';
import { program } from 'commander';
import type { Feature, GeoJSON, Geometry, Point, Polygon, Position } from 'geojson';
import { attempt, fail, inPackage, readInput, writeOutput } from './support/command';

/** Multi-geometries and collections come apart into their parts. Features of other types, or of none, are left out. */
function read<G extends Geometry>(file: string, type: G['type']): Feature<G>[] {
  const features: Feature<G>[] = [];
  const keep = (feature: Feature) => void (feature.geometry?.type === type && features.push(feature as Feature<G>));
  attempt(
    () => flattenEach(JSON.parse(new TextDecoder().decode(readInput(file))) as GeoJSON, keep),
    (cause) => `${file} is not GeoJSON: ${cause}`,
  );
  return features.length > 0 ? features : fail(`${file} has no ${type}. Name the points first, and then the regions.`);
}

function boxOf(ring: Position[] = []) {
  const least = (k: number, sign: number) => ring.reduce((most, at) => Math.min(most, sign * at[k]), Infinity);
  return { west: least(0, 1), east: -least(0, -1), south: least(1, 1), north: -least(1, -1) };
}

/** A ray from the point crosses the rings, holes included, an odd number of times. */
function isWithin(x: number, y: number, rings: Position[][]): boolean {
  let inside = false;
  for (const ring of rings) {
    for (let k = 0, last = ring.length - 1; k < ring.length; last = k++) {
      const [x0, y0] = ring[last];
      const [x1, y1] = ring[k];
      if (y0 > y !== y1 > y && x < x0 + ((y - y0) * (x1 - x0)) / (y1 - y0)) inside = !inside;
    }
  }
  return inside;
}

program
  .arguments('[points.geojson] [regions.geojson]')
  .option('--name <property>', 'the property that names a region', 'name')
  .option('--out <file>', 'the points, each with a `region` property', 'joined.geojson')
  .parse();
if (program.args.length === 1) fail('Name both files, or neither to use the samples.');
const files = ['wells', 'parishes'].map((sample, k) => program.args[k] ?? inPackage(`examples/data/${sample}.geojson`));
const { name, out } = program.opts<{ name: string; out: string }>();

const points = read<Point>(files[0], 'Point');
for (const { geometry } of points)
  if (![0, 1].every((k) => Number.isFinite(geometry.coordinates[k])))
    fail(`${files[0]} has a point at ${JSON.stringify(geometry.coordinates)}, which is not two numbers.`);
const regions = read<Polygon>(files[1], 'Polygon');
const names = regions.map(
  ({ properties }) => properties?.[name] ?? fail(`A region has no '${name}'. Choose a property with --name.`),
);
const shapes = regions.map(({ geometry: { coordinates } }) => ({ rings: coordinates, ...boxOf(coordinates[0]) }));

const found = parallelMap(
  points,
  ({
    geometry: {
      coordinates: [x, y],
    },
  }) =>
    shapes.findIndex(
      ({ west, east, south, north, rings }) =>
        x >= west && x <= east && y >= south && y <= north && isWithin(x, y, rings),
    ),
  { into: new Int32Array(points.length) },
);

const features = points.map((point, i) => ({
  ...point,
  properties: { ...point.properties, region: names[found[i]] ?? null },
}));
const written = writeOutput(out, JSON.stringify({ type: 'FeatureCollection', features }), files);
console.log(`${found.filter((k) => k >= 0).length} of ${points.length} points lie in a region. Wrote ${written}`);
