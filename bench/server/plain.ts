// The blur as a plain loop: the oracle, and the program of Piscina's workers.
import { move } from 'piscina';
import { blurredAt, HEIGHT, WIDTH } from '../../examples/support/blur';

export function blurPlainly(radius: number): Uint8ClampedArray {
  const pixels = new Uint8ClampedArray(WIDTH * HEIGHT);
  for (let y = 0; y < HEIGHT; y++) for (let x = 0; x < WIDTH; x++) pixels[y * WIDTH + x] = blurredAt(y, x, radius);
  return pixels;
}

export const blurAndMove = (radius: number): unknown => move(blurPlainly(radius));
