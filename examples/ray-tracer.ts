// A ray tracer written with classes, inheritance and a new vector for every sum. Only the last loop knows of abreast.
// Usage: node scripts/run.mjs examples/ray-tracer.ts [--width 1280] [--out spheres.png]
import { parallelFor, random } from 'abreast';
import { program } from 'commander';
import sharp from 'sharp';
import { fail, writeOutput } from './support/command';

class Vector {
  constructor(
    readonly x: number,
    readonly y: number,
    readonly z: number,
  ) {}
  plus(other: Vector, weight = 1): Vector {
    return new Vector(this.x + weight * other.x, this.y + weight * other.y, this.z + weight * other.z);
  }
  times(k: number): Vector {
    return new Vector(k * this.x, k * this.y, k * this.z);
  }
  dot(other: Vector): number {
    return this.x * other.x + this.y * other.y + this.z * other.z;
  }
  get unit(): Vector {
    return this.times(1 / Math.sqrt(this.dot(this)));
  }
}

abstract class Shape {
  constructor(readonly shine: number) {}
  /** Along a ray. It is NaN, negative or infinite for a miss. */
  abstract distance(origin: Vector, direction: Vector): number;
  abstract normal(point: Vector): Vector;
  abstract colour(point: Vector): Vector;
}

class Sphere extends Shape {
  constructor(
    readonly centre: Vector,
    readonly radius: number,
    readonly paint: Vector,
    shine: number,
  ) {
    super(shine);
  }
  distance(origin: Vector, direction: Vector): number {
    const toCentre = this.centre.plus(origin, -1);
    const along = toCentre.dot(direction);
    return along - Math.sqrt(this.radius ** 2 - toCentre.dot(toCentre) + along * along);
  }
  normal(point: Vector): Vector {
    return point.plus(this.centre, -1).unit;
  }
  colour(): Vector {
    return this.paint;
  }
}

class Floor extends Shape {
  distance(origin: Vector, direction: Vector): number {
    return -origin.y / direction.y;
  }
  normal(): Vector {
    return new Vector(0, 1, 0);
  }
  colour({ x, z }: Vector): Vector {
    return new Vector(1, 0.95, 0.85).times((Math.floor(x) + Math.floor(z)) & 1 ? 0.8 : 0.15);
  }
}

const [SAMPLES, BOUNCES] = [8, 4];
const EYE = new Vector(0, 1.6, -5.5);
const SUN = new Vector(-0.5, 0.8, -0.45).unit;
const shapes: Shape[] = [
  new Floor(0.2),
  new Sphere(new Vector(0, 1.2, 1), 1.2, new Vector(0.9, 0.9, 0.9), 0.8),
  new Sphere(new Vector(-2.1, 0.7, -0.2), 0.7, new Vector(0.9, 0.1, 0.08), 0.15),
  new Sphere(new Vector(1.8, 0.5, -0.9), 0.5, new Vector(0.05, 0.3, 0.9), 0.25),
];

function firstHit(origin: Vector, direction: Vector): { shape: Shape | null; distance: number } {
  let hit: ReturnType<typeof firstHit> = { shape: null, distance: Infinity };
  for (const shape of shapes) {
    const distance = shape.distance(origin, direction);
    if (distance > 1e-6 && distance < hit.distance) hit = { shape, distance };
  }
  return hit;
}

function trace(origin: Vector, direction: Vector): Vector {
  let light = new Vector(0, 0, 0);
  for (let bounce = 0, share = 1; bounce < BOUNCES; bounce++) {
    const { shape, distance } = firstHit(origin, direction);
    if (!shape) return light.plus(new Vector(0.75, 0.85, 1).plus(new Vector(0.65, 0.55, 0.2), -direction.y), share);
    origin = origin.plus(direction, distance);
    const normal = shape.normal(origin);
    const sunlight = firstHit(origin, SUN).shape ? 0 : Math.max(normal.dot(SUN), 0);
    light = light.plus(shape.colour(origin), share * (1 - shape.shine) * (0.15 + sunlight));
    share *= shape.shine;
    direction = direction.plus(normal, -2 * direction.dot(normal));
  }
  return light;
}

program
  .option('--width <pixels>', 'of the picture', Number, 1280)
  .option('--out <file>', 'the PNG file to write', 'spheres.png');
const { width, out } = program.parse().opts<{ width: number; out: string }>();
if (!Number.isInteger(width) || width < 1 || width > 16384) fail('--width must be a whole number from 1 to 16384.');
const height = Math.ceil((width * 9) / 16);
const pixels = new Uint8ClampedArray(3 * width * height);

parallelFor([height, width], (y, x) => {
  const i = y * width + x;
  let sum = new Vector(0, 0, 0);
  for (let sample = 0; sample < SAMPLES; sample++) {
    const right = (x + random(1, i, sample) - width / 2) / width;
    const up = (height / 2 - y - random(2, i, sample)) / width;
    sum = sum.plus(trace(EYE, new Vector(right, up - 0.1, 0.85).unit), 1 / SAMPLES);
  }
  pixels[3 * i] = 255 * Math.sqrt(sum.x);
  pixels[3 * i + 1] = 255 * Math.sqrt(sum.y);
  pixels[3 * i + 2] = 255 * Math.sqrt(sum.z);
});

void sharp(pixels, { raw: { width, height, channels: 3 } })
  .png()
  .toBuffer()
  .then((png) => console.log(`Wrote ${writeOutput(out, png)}`));
