#!/usr/bin/env node
/** The `abreast` command. Each subcommand gives the exit status. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { bench } from './bench';
import { doctor } from './doctor';
import { EXIT, printJson, UsageError, type Output } from './output';
import { ROOT } from './programs';
import { run } from './run';
import { verify } from './verify';

function parseThreads(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number, 1 or more.');
}

function parseData(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError(`It must be JSON, such as 100 or '{"size":100}'.`);
  }
}

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')) as { version: string };

const program = new Command('abreast')
  .description("Runs plain JavaScript loops on every SIMD lane and core, with the loop's own result.")
  .version(version)
  .showHelpAfterError('(add --help for usage)')
  .exitOverride()
  .addHelpText('afterAll', '\nExit codes: 0 success, 1 a fault was found, 2 bad usage, 3 the work could not be done.');

/** `action` gets the operands, and then the options. */
function command<Given extends unknown[]>(
  usage: string,
  description: string,
  action: (...given: Given) => number | Promise<number>,
): Command {
  const made = program.command(usage).description(description).option('--json', 'print the result as JSON');
  return made.action(async (...given) => {
    try {
      process.exitCode = await action(...(given as Given));
    } catch (error) {
      const { message } = error as Error;
      if (made.opts<Output>().json) printJson({ ok: false, error: message });
      console.error(`abreast: ${message}`);
      process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.unable;
    }
  });
}

command('doctor', 'show what this machine has, say how to mend what it lacks, and run a self-test', doctor);
command(
  'verify <file> [args...]',
  "run a program with each loop checked against V8. Put `--` before the program's own flags",
  verify,
);
command('run <file> [args...]', "run a UPC program on threads, or through MPI. It exits with the program's status", run)
  .option('-n, --threads <count>', 'how many threads or ranks (default: one for each core)', parseThreads)
  .option('--mpi', 'start ranks with mpirun, or the launcher that MPIRUN names')
  .option('--data <json>', "the argument of the program's exported function", parseData);
command(
  'bench [kernels...]',
  'time the kernels whose names hold these words, or all, against V8 and the peers that are installed',
  bench,
)
  .option('--peers <list>', 'only these of piscina, openmp, numba and ispc; or none')
  .option('--check', 'only compare the results');

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  // Parsing may have stopped before it came to the option.
  if (error.exitCode !== 0 && process.argv.find((word) => word === '--json' || word === '--') === '--json')
    printJson({ ok: false, error: error.message });
});
