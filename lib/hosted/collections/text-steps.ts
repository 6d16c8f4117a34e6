/** The steps that the methods of strings share. */
import type { Library } from './library';

/** Fills a part of a string that `extend` has made, and gives the end of the part. */
export function writeText(this: Library, target: string, at: number, text: string): number {
  for (let k = 0; k < text.length; k++) this.setUnit(target, at + k, this.unit(text, k));
  return at + text.length;
}

/** Fills `count` units with `filler` over and over. It may be empty only if `count` is 0. */
export function writeRepeated(this: Library, target: string, at: number, count: number, filler: string): void {
  for (let k = 0, from = 0; k < count; k++, from = from + 1 < filler.length ? from + 1 : 0)
    this.setUnit(target, at + k, this.unit(filler, from));
}

export function occursAt(this: Library, text: string, sought: string, at: number): boolean {
  if (at < 0 || at + sought.length > text.length) return false;
  for (let k = 0; k < sought.length; k++) if (this.unit(text, at + k) !== this.unit(sought, k)) return false;
  return true;
}

export function firstOccurrence(this: Library, text: string, sought: string, from: unknown): number {
  for (let at = this.clampedPosition(from, text.length); at + sought.length <= text.length; at++)
    if (this.occursAt(text, sought, at)) return at;
  return -1;
}

export function paddedText(this: Library, atStart: boolean, text: string, width: unknown, given: unknown): string {
  const wanted = this.toInteger(width) - text.length;
  if (wanted <= 0) return text;
  const filler = `${given}`;
  if (filler.length === 0) return text;
  const result = this.extend('', text.length + wanted);
  this.writeRepeated(result, atStart ? 0 : text.length, wanted, filler);
  this.writeText(result, atStart ? wanted : 0, text);
  return result;
}

/** ECMAScript's WhiteSpace and LineTerminator. */
export function isSpaceUnit(unit: number): boolean {
  if (unit < 0x1680) return unit === 0x20 || (unit >= 0x09 && unit <= 0x0d) || unit === 0xa0;
  if (unit <= 0x200a) return unit === 0x1680 || unit >= 0x2000;
  return unit === 0x2028 || unit === 0x2029 || unit === 0x202f || unit === 0x205f || unit === 0x3000 || unit === 0xfeff;
}

export function trimmedText(this: Library, text: string, atStart: boolean, atEnd: boolean): string {
  let [start, end] = [0, text.length];
  if (atStart) while (start < end && this.isSpaceUnit(this.unit(text, start))) start++;
  if (atEnd) while (start < end && this.isSpaceUnit(this.unit(text, end - 1))) end--;
  return this.part(text, start, end - start);
}

/** Changes the case of the 26 letters from `first` on. Text beyond ASCII is left to V8. */
export function withCaseChanged(this: Library, text: string, first: number): string {
  // V8's result may be up to three times as long, so the analyses must see a length that covers that.
  let growth = 0;
  for (let k = 0; k < text.length; k++) growth += this.unit(text, k) >> 7;
  this.giveUpIf(growth > 0);
  const result = this.extend('', text.length + growth);
  for (let k = 0; k < text.length; k++) {
    const unit = this.unit(text, k);
    this.setUnit(result, k, unit >= first && unit < first + 26 ? unit ^ 0x20 : unit);
  }
  return result;
}
