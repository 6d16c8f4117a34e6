import type { Obstacle } from '../compiler/obstacle';
import type { Loop } from './loop';
import { settings } from './settings';
import type { Site } from './site';

/** The user's file, line and column, as a stack trace would give them. */
export function placeOfCall({ entry }: Loop): string {
  const holder: { stack?: unknown } = {};
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, 'stackTraceLimit', 1);
  Error.captureStackTrace(holder, entry);
  Reflect.set(Error, 'stackTraceLimit', limit);
  return /^\s*at (?:.*? \()?(.+?)\)?$/m.exec(String(holder.stack))?.[1] ?? 'an unknown place';
}

export type Setback = 'runs in V8' | 'runs in order';

export function explanation(setback: Setback, { cause, remedy }: Obstacle): string {
  return `${setback}, because ${cause}. Remedy: ${remedy}.`;
}

export function warnOnce(site: Site, loop: Loop, setback: Setback, obstacle: Obstacle): void {
  if (site.hasWarned || settings().warnings === false) return;
  site.hasWarned = true;
  const code = setback === 'runs in V8' ? 'ABREAST_NOT_NATIVE' : 'ABREAST_NOT_PARALLEL';
  process.emitWarning(`The loop at ${placeOfCall(loop)} ${explanation(setback, obstacle)}`, {
    type: 'AbreastWarning',
    code,
  });
}
