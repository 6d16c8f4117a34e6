// The demo's command line, and the PNG files that it names.
import { program } from 'commander';
import { PNG } from 'pngjs';
import { attempt, readInput, writeOutput } from './command';
import { paintLandscape, type Picture } from './landscape';

function readPicture(file: string): Picture {
  return attempt(
    () => PNG.sync.read(readInput(file)),
    () => `${file} is not a PNG file, or is damaged. Save it as PNG, or name none to use the built-in picture.`,
  );
}

/** The picture to work on, and a function that writes a grey picture of the same size and returns its path. */
export function openFiles(): { picture: Picture; save: (pixels: Uint8ClampedArray) => string } {
  program.name('npm start --').argument('[picture.png]').option('--out <file>', 'the PNG file to write', 'edges.png');
  const input = program.parse().args.at(0);
  const picture = input === undefined ? paintLandscape() : readPicture(input);
  const save = (pixels: Uint8ClampedArray) => {
    const png = Object.assign(new PNG(), { width: picture.width, height: picture.height, data: Buffer.from(pixels) });
    const bytes = PNG.sync.write(png, { colorType: 0, inputColorType: 0, inputHasAlpha: false });
    return writeOutput(program.opts<{ out: string }>().out, bytes, [input]);
  };
  return { picture, save };
}
