/** The last resort, for a V8 whose bits ours do not match: its own routines, one lane at a time. */
import type { Primitives } from './primitives';

export function expInV8(this: Primitives, x: number): number {
  return this.inV8('exp', x);
}

export function expm1InV8(this: Primitives, x: number): number {
  return this.inV8('expm1', x);
}

export function logInV8(this: Primitives, x: number): number {
  return this.inV8('log', x);
}

export function log1pInV8(this: Primitives, x: number): number {
  return this.inV8('log1p', x);
}

export function log2InV8(this: Primitives, x: number): number {
  return this.inV8('log2', x);
}

export function log10InV8(this: Primitives, x: number): number {
  return this.inV8('log10', x);
}

export function sinInV8(this: Primitives, x: number): number {
  return this.inV8('sin', x);
}

export function cosInV8(this: Primitives, x: number): number {
  return this.inV8('cos', x);
}

export function tanInV8(this: Primitives, x: number): number {
  return this.inV8('tan', x);
}

export function asinInV8(this: Primitives, x: number): number {
  return this.inV8('asin', x);
}

export function acosInV8(this: Primitives, x: number): number {
  return this.inV8('acos', x);
}

export function atanInV8(this: Primitives, x: number): number {
  return this.inV8('atan', x);
}

export function sinhInV8(this: Primitives, x: number): number {
  return this.inV8('sinh', x);
}

export function coshInV8(this: Primitives, x: number): number {
  return this.inV8('cosh', x);
}

export function tanhInV8(this: Primitives, x: number): number {
  return this.inV8('tanh', x);
}

export function asinhInV8(this: Primitives, x: number): number {
  return this.inV8('asinh', x);
}

export function acoshInV8(this: Primitives, x: number): number {
  return this.inV8('acosh', x);
}

export function atanhInV8(this: Primitives, x: number): number {
  return this.inV8('atanh', x);
}

export function cbrtInV8(this: Primitives, x: number): number {
  return this.inV8('cbrt', x);
}

export function atan2InV8(this: Primitives, y: number, x: number): number {
  return this.inV8('atan2', y, x);
}

export function powInV8(this: Primitives, x: number, y: number): number {
  return this.inV8('pow', x, y);
}
