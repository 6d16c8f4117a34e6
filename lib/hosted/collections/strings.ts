/** The methods of strings. */
import type { Library } from './library';

export function charCodeAt(this: Library, text: string, given: unknown): number {
  return this.unitOrNaN(text, this.toInteger(given));
}

export function charAt(this: Library, text: string, given: unknown): string {
  const k = this.toInteger(given);
  return k >= 0 && k < text.length ? this.part(text, k, 1) : this.part(text, 0, 0);
}

export function at(this: Library, text: string, given: unknown): string | undefined {
  const k = this.toInteger(given);
  return text[k < 0 ? text.length + k : k];
}

export function codePointAt(this: Library, text: string, given: unknown): number | undefined {
  const k = this.toInteger(given);
  if (k < 0 || k >= text.length) return undefined;
  const lead = this.unit(text, k);
  if ((lead & 0xfc00) !== 0xd800 || k + 1 >= text.length) return lead;
  const trail = this.unit(text, k + 1);
  return (trail & 0xfc00) === 0xdc00 ? 0x10000 + ((lead & 0x3ff) << 10) + (trail & 0x3ff) : lead;
}

export function slice(this: Library, text: string, start: unknown, end: unknown): string {
  const from = this.startPosition(start, text.length);
  return this.part(text, from, Math.max(this.endPosition(end, text.length) - from, 0));
}

export function substring(this: Library, text: string, start: unknown, end: unknown = Infinity): string {
  const [a, b] = [this.clampedPosition(start, text.length), this.clampedPosition(end, text.length)];
  return this.part(text, Math.min(a, b), Math.abs(a - b));
}

export function indexOf(this: Library, text: string, sought: unknown, from: unknown): number {
  return this.firstOccurrence(text, `${sought}`, from);
}

export function includes(this: Library, text: string, sought: unknown, from: unknown): boolean {
  return this.firstOccurrence(text, `${sought}`, from) >= 0;
}

export function lastIndexOf(this: Library, text: string, given: unknown, from: unknown): number {
  const [sought, last] = [`${given}`, +(from as number)];
  for (let k = last === last ? this.clampedPosition(last, text.length) : text.length; k >= 0; k--)
    if (this.occursAt(text, sought, k)) return k;
  return -1;
}

export function startsWith(this: Library, text: string, sought: unknown, from: unknown): boolean {
  return this.occursAt(text, `${sought}`, this.clampedPosition(from, text.length));
}

export function endsWith(this: Library, text: string, given: unknown, end: unknown = Infinity): boolean {
  const sought = `${given}`;
  return this.occursAt(text, sought, this.clampedPosition(end, text.length) - sought.length);
}

export function concat(this: Library, text: string, ...others: unknown[]): string {
  this.times(others.length, (k) => void (text += `${others[k]}`));
  return text;
}

export function repeat(this: Library, text: string, given: unknown): string {
  const count = this.toInteger(given);
  if (count < 0 || count === Infinity) this.fail(given);
  const result = this.extend('', text.length * count);
  this.writeRepeated(result, 0, result.length, text);
  return result;
}

export function padStart(this: Library, text: string, width: unknown, filler: unknown = ' '): string {
  return this.paddedText(true, text, width, filler);
}

export function padEnd(this: Library, text: string, width: unknown, filler: unknown = ' '): string {
  return this.paddedText(false, text, width, filler);
}

export function toUpperCase(this: Library, text: string): string {
  return this.withCaseChanged(text, 0x61);
}

export function toLowerCase(this: Library, text: string): string {
  return this.withCaseChanged(text, 0x41);
}

export function trim(this: Library, text: string): string {
  return this.trimmedText(text, true, true);
}

export function trimStart(this: Library, text: string): string {
  return this.trimmedText(text, true, false);
}

export function trimEnd(this: Library, text: string): string {
  return this.trimmedText(text, false, true);
}
