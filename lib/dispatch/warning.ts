/** Tells the user of a setback. Finding a place can take the debugger, so none is looked for until it will be shown. */
import { findAddon } from '../addon';
import type { Obstacle, Place } from '../compiler/obstacle';
import { KernelError } from '../errors';
import type { AnyFunction } from './closure';
import { sourceOf } from './intrinsics';
import type { Loop } from './loop';
import type { Origin } from './origins';
import { settings } from './settings';
import type { Site } from './site';

/* eslint-disable @typescript-eslint/no-require-imports -- most programs never need them */
const positions = () => require('./closure/positions') as typeof import('./closure/positions');
const origins = () => require('./origins') as typeof import('./origins');
const frames = () => require('./code-frame') as typeof import('./code-frame');
/* eslint-enable @typescript-eslint/no-require-imports */

export type Setback = 'runs in V8' | 'runs in order';

export interface Complaint {
  readonly loop: Loop;
  readonly setback: Setback;
  readonly obstacle: Obstacle;
  /** The captured objects of the call, by reference. */
  readonly objects?: readonly object[];
}

function originOfCall({ entry, supervisor }: Loop): Origin | undefined {
  const position = positions().locateCall(entry, supervisor?.callers);
  return position && origins().originOf(position);
}

const nameOf = (origin: Origin | undefined): string => (origin ? origins().placeOf(origin) : 'an unknown place');

/** The user's file, line and column. */
export function placeOfCall(loop: Loop): string {
  return nameOf(originOfCall(loop));
}

function frameOfExpression(
  { within: { source }, start, end, owner }: Place,
  objects: readonly object[],
): string | undefined {
  const fn = objects[owner ?? -1] as AnyFunction | undefined;
  // The text that was parsed has brackets around the function's own.
  const margin = typeof fn === 'function' ? source.indexOf(sourceOf(fn)) : -1;
  const position = margin >= 0 ? positions().locate(fn!, start - margin) : undefined;
  // The wrappers that the other loops are made of are not the user's.
  if (!position || position.name.startsWith('abreast:')) return undefined;
  return frames().codeFrame(origins().originOf(position), source.slice(start, end));
}

export function explanation(setback: Setback, { cause, remedy }: Obstacle): string {
  return `${setback}, because ${cause}. Remedy: ${remedy}.`;
}

function spellOut({ loop, setback, obstacle, objects = [] }: Complaint): { summary: string; frame?: string } {
  const call = originOfCall(loop);
  return {
    summary: `The loop at ${nameOf(call)} ${explanation(setback, obstacle)}`,
    frame: (obstacle.place && frameOfExpression(obstacle.place, objects)) ?? (call && frames().codeFrame(call)),
  };
}

export function errorFor(complaint: Complaint): KernelError {
  const { summary, frame } = spellOut(complaint);
  const code = complaint.setback === 'runs in V8' ? 'ERR_KERNEL_NOT_NATIVE' : 'ERR_KERNEL_NOT_PARALLEL';
  return new KernelError(code, frame ? `${summary}\n${frame}` : summary);
}

/** A missing addon holds back every loop, and is said once for them all. */
let hasMissedAddon = false;

export function warnOnce(site: Site, complaint: Complaint): void {
  if (site.hasWarned || hasMissedAddon || settings().warnings === false) return;
  site.hasWarned = true;
  hasMissedAddon = typeof findAddon() === 'string';
  const { summary, frame } = spellOut(complaint);
  const code = complaint.setback === 'runs in V8' ? 'ABREAST_NOT_NATIVE' : 'ABREAST_NOT_PARALLEL';
  process.emitWarning(summary, { type: 'AbreastWarning', code, detail: frame });
}
