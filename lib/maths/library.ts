/**
 * The functions of this folder are written in the subset that kernels use, and are compiled into each kernel from their
 * own text. So they have no free variables but `Math`, `Number`, `NaN` and `Infinity`, and reach each other through
 * `this`. They also run as they are in V8, which is how each is checked against the `Math` that it stands in for.
 *
 * The algorithms and constants are fdlibm's, as V8 has them in src/base/ieee754.cc. The order of each sum and product
 * decides its last bit, so none may be regrouped. fdlibm's notice:
 *
 *   Copyright (C) 1993 by Sun Microsystems, Inc. All rights reserved.
 *   Developed at SunSoft, a Sun Microsystems, Inc. business.
 *   Permission to use, copy, modify, and distribute this software is freely granted, provided that this notice is
 *   preserved.
 */
import * as arcs from './arcs';
import * as doubles from './doubles';
import * as exponentials from './exponentials';
import * as hyperbolic from './hyperbolic';
import * as logarithms from './logarithms';
import * as powers from './powers';
import type { Primitives } from './primitives';
import * as random from './random';
import * as roots from './roots';
import * as roundedPower from './rounded-power';
import * as routines from './routines';
import * as trigonometric from './trigonometric';

export const FUNCTIONS = {
  ...arcs,
  ...doubles,
  ...exponentials,
  ...hyperbolic,
  ...logarithms,
  ...powers,
  ...random,
  ...roots,
  ...roundedPower,
  ...routines,
  ...trigonometric,
};

export type Library = Primitives & typeof FUNCTIONS;

/** One way to compute a function of `Math`. */
export interface Recipe {
  readonly method: keyof typeof FUNCTIONS;
  /** The symbol that `this.inV8` calls for it. */
  readonly routine?: string;
  /** Ordinary operands reach the routine too, so the recipe is of no use without it. */
  readonly needsRoutine?: boolean;
  /** It rests on something that probes cannot show, and that is known to hold only there. */
  readonly platform?: NodeJS.Platform;
  /** Another function, which must match by its first recipe. Its probes show how V8 was built, where these cannot. */
  readonly vouchedBy?: string;
}

export function v8Routine(name: string, operands: 1 | 2): string {
  return `_ZN2v84base7ieee754${name.length}${name}E${'d'.repeat(operands)}`;
}

const FROM_FDLIBM = [
  'exp',
  'expm1',
  'log',
  'log1p',
  'log2',
  'log10',
  'sin',
  'cos',
  'tan',
  'asin',
  'acos',
  'atan',
  'sinh',
  'cosh',
  'tanh',
  'asinh',
  'acosh',
  'atanh',
  'cbrt',
  'atan2',
] as const;

function fdlibmRecipes(name: (typeof FROM_FDLIBM)[number]): Recipe[] {
  const routine = v8Routine(name, name === 'atan2' ? 2 : 1);
  // Fused multiply-adds change cbrt so seldom that no probe for them has been found.
  const vouchedBy = name === 'cbrt' ? 'atan' : undefined;
  return [
    { method: name, routine, vouchedBy },
    { method: `${name}InV8`, routine, needsRoutine: true },
  ];
}

/** For each function of `Math`, the recipes to try, best first. The first that gives the running V8's bits is used. */
export const RECIPES: Readonly<Record<string, readonly Recipe[]>> = {
  ...Object.fromEntries(FROM_FDLIBM.map((name) => [name, fdlibmRecipes(name)])),
  hypot: [{ method: 'hypot' }],
  pow: [
    { method: 'fdlibmPow' },
    { method: 'roundedPow', routine: 'pow', needsRoutine: true, platform: 'linux' },
    { method: 'libcPow', routine: 'pow', needsRoutine: true },
    { method: 'powInV8', routine: v8Routine('pow', 2), needsRoutine: true },
  ],
};
