/** `abreast verify`: runs the user's program with preload.ts, and sums up its records by loop. */
import { createReadStream, writeFileSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { addon } from '../../addon';
import { EXIT, printJson, type Output } from '../output';
import { findProgram, runProcess, withScratchFile } from '../programs';
import type { CallRecord } from './record';

/** The plan is that of the first call that differed, or else of the last. */
interface LoopReport extends Omit<CallRecord, 'times'> {
  readonly calls: number;
  readonly compared: number;
  readonly v8Ms: number;
  readonly compiledMs: number;
  readonly speedUp: number | undefined;
  /** Counted from 1. */
  readonly differingCall: number | undefined;
}

function withCall(loop: LoopReport | undefined, { times, ...call }: CallRecord): LoopReport {
  const calls = (loop?.calls ?? 0) + 1;
  const v8Ms = (loop?.v8Ms ?? 0) + (times?.v8 ?? 0);
  const compiledMs = (loop?.compiledMs ?? 0) + (times?.compiled ?? 0);
  return {
    ...(loop?.difference ? loop : call),
    calls,
    compared: (loop?.compared ?? 0) + (times ? 1 : 0),
    v8Ms,
    compiledMs,
    speedUp: compiledMs > 0 ? v8Ms / compiledMs : undefined,
    differingCall: loop?.differingCall ?? (call.difference ? calls : undefined),
    skipped: loop?.skipped ?? call.skipped,
  };
}

async function readLoops(file: string): Promise<LoopReport[]> {
  const loops = new Map<string, LoopReport>();
  for await (const line of createInterface(createReadStream(file))) {
    const call = JSON.parse(line) as CallRecord;
    loops.set(call.place, withCall(loops.get(call.place), call));
  }
  return [...loops.values()];
}

const count = (n: number, what: string): string => `${n} ${what}${n === 1 ? '' : 's'}`;
const ms = (time: number): string => `${time.toFixed(time < 1 ? 3 : 1)} ms`;

function linesOf(loop: LoopReport): string[] {
  const { place, plan, notes, calls, compared, speedUp, difference, skipped } = loop;
  const lines = notes.map((note) => `- ${note}`);
  if (speedUp) {
    const hint = speedUp < 1 ? '. In an ordinary run, a loop that gains nothing stays in V8' : '';
    lines.push(
      `${speedUp.toFixed(speedUp < 1 ? 2 : 1)}x V8's speed: ${ms(loop.compiledMs)} against ${ms(loop.v8Ms)}${hint}`,
    );
  }
  if (skipped) lines.push(`NOT COMPARED in ${count(calls - compared, 'call')}, because ${skipped}`);
  if (difference) {
    const blame = loop.independent
      ? 'Its `independent: true` is probably false. Remove it, and verify again.'
      : 'That is a bug in abreast. Please report it.';
    lines.push(`DIFFERS in call ${loop.differingCall} of ${calls}: ${difference}`, blame);
  } else if (compared > 0) lines.push(`the same as V8 in ${count(compared, 'call')}`);
  return [`${isAbsolute(place) ? relative('', place) : place}: ${plan}`, ...lines.map((line) => `  ${line}`)];
}

function summaryOf(loops: readonly LoopReport[], status: number): string {
  const failure = status === 0 ? '' : ` The program ended with status ${status}.`;
  if (loops.length === 0)
    return `No loop ran. The program must use the copy of abreast that this command is from.${failure}`;
  const kinds = loops.map(({ difference, skipped, compared }) =>
    difference ? 'different' : skipped ? 'not compared' : compared > 0 ? 'the same as V8' : 'in V8',
  );
  const counts = [...new Set(kinds)].map((kind) => `${kinds.filter((each) => each === kind).length} ${kind}`);
  return `${count(loops.length, 'loop')}: ${counts.join(', ')}.${failure}`;
}

export async function verify(file: string, args: string[], { json }: Output): Promise<number> {
  const program = findProgram(file);
  // Without it there is nothing to compare, and this says how to mend that.
  addon();
  return withScratchFile(async (records) => {
    // Workers and forks inherit Node's options even where they are given an environment of their own.
    const hook = `${records}.cjs`;
    const preload = JSON.stringify(require.resolve('./preload'));
    writeFileSync(hook, `require(${preload}).reportTo(${JSON.stringify(records)});`);
    const status = await runProcess(process.execPath, ['--require', hook, program, ...args], { json });
    const loops = await readLoops(records);
    const differs = loops.some(({ difference }) => difference);
    const exit = differs ? EXIT.failed : status !== 0 || loops.length === 0 ? EXIT.unable : EXIT.ok;
    if (json) printJson({ ok: exit === EXIT.ok, status, loops });
    else console.log(['', ...loops.flatMap((loop) => [...linesOf(loop), '']), summaryOf(loops, status)].join('\n'));
    return exit;
  });
}
