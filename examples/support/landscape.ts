// The demo's built-in picture: a sun, mountains and pines, mirrored in a lake.

export interface Picture {
  width: number;
  height: number;
  /** Four bytes a pixel: red, green, blue and alpha. */
  data: Uint8Array;
}

type Colour = readonly [red: number, green: number, blue: number];

const WIDTH = 2400;
const HEIGHT = 1600;
const SHORE = 1100;
const SUN = { x: 1600, y: 400, radius: 170, colour: [255, 246, 214] } as const;
const HALO = { rings: 4, width: 70 };

/** From far to near. */
const RIDGES: { colour: Colour; skyline: number[] }[] = [
  { colour: [176, 122, 150], skyline: skyline((x) => 680 - 250 * peaks(x / 330 + 1)) },
  { colour: [122, 88, 134], skyline: skyline((x) => 830 - 200 * peaks(x / 270 + 8)) },
  { colour: [72, 58, 106], skyline: skyline((x) => 960 - 140 * peaks(x / 390 + 21)) },
  { colour: [12, 18, 40], skyline: skyline((x) => SHORE - 20 - pines(x)) },
];

function skyline(top: (x: number) => number): number[] {
  return Array.from({ length: WIDTH }, (_, x) => top(x));
}

/** Creased waves, each finer and fainter than the last. */
function peaks(t: number): number {
  let height = 0;
  for (let octave = 0; octave < 6; octave++) {
    height += (0.7 - Math.abs(Math.sin(t * 2.1 ** octave + octave))) / 2 ** octave;
  }
  return height;
}

/** The trees grow taller towards both sides of the picture. */
function pines(x: number): number {
  const spacing = 48;
  const tree = Math.floor(x / spacing);
  const tallest = 30 + 260 * ((tree * spacing) / (WIDTH / 2) - 1) ** 2;
  const taper = 1 - Math.abs((2 * (x % spacing)) / spacing - 1);
  return tallest * (0.7 + 0.3 * Math.sin(tree * tree)) * (0.2 + 0.8 * taper);
}

function mix(from: Colour, to: Colour, share: number): Colour {
  const channel = (c: number) => from[c] + (to[c] - from[c]) * share;
  return [channel(0), channel(1), channel(2)];
}

function aboveShore(x: number, y: number): Colour {
  const ridge = RIDGES.findLast(({ skyline }) => y >= skyline[x]);
  if (ridge) return ridge.colour;
  const ring = Math.ceil((Math.sqrt((x - SUN.x) ** 2 + (y - SUN.y) ** 2) - SUN.radius) / HALO.width);
  if (ring <= 0) return SUN.colour;
  const sky = mix([110, 120, 190], [255, 190, 150], Math.min(y / 700, 1));
  return mix(sky, SUN.colour, 0.13 * Math.max(HALO.rings + 1 - ring, 0));
}

function inLake(x: number, depth: number): Colour {
  const ripple = (4 + depth / 25) * Math.sin(9 * Math.sqrt(depth) + x / 260);
  const mirroredX = Math.min(Math.max(Math.round(x + ripple), 0), WIDTH - 1);
  return mix(aboveShore(mirroredX, SHORE - 1.9 * depth), [70, 110, 160], 0.35);
}

export function paintLandscape(): Picture {
  const data = new Uint8Array(4 * WIDTH * HEIGHT).fill(255);
  for (let y = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++) {
      const colour = y < SHORE ? aboveShore(x, y) : inLake(x, y - SHORE);
      for (let c = 0; c < 3; c++) data[4 * (y * WIDTH + x) + c] = colour[c];
    }
  }
  return { width: WIDTH, height: HEIGHT, data };
}
