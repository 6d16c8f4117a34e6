// The demo's command line, and the PNG files that it names. A mistake in either ends the process with one line.
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { getSystemErrorMap, parseArgs } from 'node:util';
import { PNG } from 'pngjs';
import { paintLandscape, type Picture } from './landscape';

const USAGE = 'Usage: npm start -- [picture.png] [--out edges.png]';

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

/** Such as 'no such file or directory'. */
function describe(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

function attempt<T>(action: () => T, complaint: (cause: string) => string): T {
  try {
    return action();
  } catch (error) {
    fail(complaint(describe(error)));
  }
}

function parseCommandLine(): { input?: string; output: string } {
  const options = { out: { type: 'string', default: 'edges.png' }, help: { type: 'boolean' } } as const;
  const { values, positionals } = attempt(
    () => parseArgs({ options, allowPositionals: true }),
    (cause) => `${cause.split(/\.\s/)[0]}. ${USAGE}`,
  );
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  if (positionals.length > 1) fail(`Name one picture at most. ${USAGE}`);

  // npm runs scripts in the package's folder, and keeps the user's own in INIT_CWD.
  const resolve = (file: string) => path.resolve(process.env.INIT_CWD ?? '', file);
  return { input: positionals.map(resolve).at(0), output: resolve(values.out) };
}

function readPicture(file: string): Picture {
  const bytes = attempt(
    () => readFileSync(file),
    (cause) => `Cannot read ${file}: ${cause}. Name a PNG file, or none to use the built-in picture.`,
  );
  return attempt(
    () => PNG.sync.read(bytes),
    () => `${file} is not a PNG file, or is damaged. Save it as PNG, or name none to use the built-in picture.`,
  );
}

function writeGreyPicture(file: string, { width, height }: Picture, pixels: Uint8ClampedArray): void {
  const png = Object.assign(new PNG(), { width, height, data: Buffer.from(pixels) });
  const bytes = PNG.sync.write(png, { colorType: 0, inputColorType: 0, inputHasAlpha: false });
  attempt(
    () => writeFileSync(file, bytes),
    (cause) => `Cannot write ${file}: ${cause}. Choose another file with --out.`,
  );
}

/** By identity rather than by name, which links and case-blind file systems would defeat. */
function isSameFile(a: string, b: string): boolean {
  try {
    const [first, second] = [a, b].map((file) => statSync(file, { bigint: true }));
    return first.dev === second.dev && first.ino === second.ino;
  } catch {
    return false;
  }
}

/** The picture to work on, and a function that writes a grey picture of the same size and returns its path. */
export function openFiles(): { picture: Picture; save: (pixels: Uint8ClampedArray) => string } {
  const { input, output } = parseCommandLine();
  const picture = input === undefined ? paintLandscape() : readPicture(input);
  if (input !== undefined && isSameFile(input, output)) {
    fail(`The result would overwrite ${input}. Choose another file with --out.`);
  }
  const save = (pixels: Uint8ClampedArray) => {
    writeGreyPicture(output, picture, pixels);
    return output;
  };
  return { picture, save };
}
