// The picture that the server blurs, and the work for one of its pixels.

export const [WIDTH, HEIGHT] = [640, 400];
export const MOST_RADIUS = 8;

const pattern = Uint8Array.from({ length: WIDTH * HEIGHT }, (_, i) => (i % WIDTH) ^ Math.floor(i / WIDTH));

const within = (value: number, count: number): number => Math.min(Math.max(value, 0), count - 1);

/** A weighted mean of the pixels around one, with weights that fall away linearly. */
export function blurredAt(y: number, x: number, radius: number): number {
  let sum = 0;
  for (let dy = -radius; dy <= radius; dy++) {
    for (let dx = -radius; dx <= radius; dx++) {
      const weight = (radius + 1 - Math.abs(dy)) * (radius + 1 - Math.abs(dx));
      sum += weight * pattern[within(y + dy, HEIGHT) * WIDTH + within(x + dx, WIDTH)];
    }
  }
  return sum / (radius + 1) ** 4;
}
