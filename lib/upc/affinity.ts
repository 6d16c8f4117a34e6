/** Finds the affinities that deal indices out in blocks, so that a thread can walk its own and test no others. */
import { sourceOf } from '../dispatch/intrinsics';
import { invalidType, outOfRange } from '../errors';
import { Probe, SharedArray } from './array';
import { THREADS } from './identity';
import { SharedPointer } from './pointer';

export type AffinityFunction = (i: number) => number | SharedPointer | null;

/** Index `i` belongs to thread `floor(i / block) mod THREADS`, or to thread 0 if the block is 0. */
export interface Dealing {
  readonly block: number;
  /** The array that the indices must be within. */
  readonly array?: SharedArray;
}

/** A function of one parameter that only returns an expression. */
const ONE_EXPRESSION =
  /^(?:function\s*[\w$]*)?\s*\(?\s*([\w$]+)\s*\)?\s*(?:=>)?\s*(?:\{\s*return[ \t]+([^;{}]+);?\s*\}|([^{}]+))$/;
const NAMES = /[A-Za-z_$][\w$]*(?:\.[A-Za-z_$][\w$]*)*/g;

/** The expression with no spaces, its parameter as `#`, and any other variable or path or number as `c`. */
function formOf(source: string): string | undefined {
  const [, parameter, returned, expression = returned] = ONE_EXPRESSION.exec(source) ?? [];
  const nameOf = (name: string): string => {
    if (name === parameter) return '#';
    if (name.startsWith(`${parameter}.`) || name === 'arguments') return '?';
    return name === 'Math.floor' ? 'floor' : name.endsWith('.pointer') ? 'pointer' : 'c';
  };
  return expression?.replace(NAMES, nameOf).replace(/\d+/g, 'c').replace(/\s/g, '');
}

/** Large enough that a divisor which is not quite an integer shows. */
const FAR = 2 ** 52;

function divisorOf(affinity: AffinityFunction): Dealing | undefined {
  const block = Math.round(FAR / (affinity(FAR) as number));
  const quotient = Math.floor(FAR / block);
  const isExact = affinity(quotient * block) === quotient && affinity(quotient * block - 1) === quotient - 1;
  return isExact && block >= 1 && block < 2 ** 26 ? { block } : undefined;
}

function arrayOf(affinity: AffinityFunction): Dealing | undefined {
  const probe = new Probe();
  try {
    if ((affinity(probe as unknown as number) as unknown) !== probe) return undefined;
  } catch {
    // It will throw again for a real index, if it should.
    return undefined;
  }
  return probe.array && { block: probe.array.block, array: probe.array };
}

/** The text gives the form, and calls give the values of its constants. */
const FORMS: Record<string, (affinity: AffinityFunction) => Dealing | undefined> = {
  '#': () => ({ block: 1 }),
  '#%c': (affinity) =>
    affinity(THREADS) === 0 && affinity(THREADS - 0.5) === THREADS - 0.5 ? { block: 1 } : undefined,
  'floor(#/c)': divisorOf,
  'pointer(#)': arrayOf,
};

const forms = new Map<string, string | undefined>();
const MOST_FORMS = 512;

export function dealingOf(affinity: SharedArray | AffinityFunction): Dealing | undefined {
  if (affinity instanceof SharedArray) return { block: affinity.block, array: affinity };
  const source = sourceOf(affinity);
  if (forms.size > MOST_FORMS) forms.clear();
  if (!forms.has(source)) forms.set(source, formOf(source));
  return FORMS[forms.get(source) ?? '']?.(affinity);
}

function affinityError(value: unknown): Error {
  const expected = 'an integer that is not negative, or a pointer';
  return (typeof value === 'number' ? outOfRange : invalidType)('What the affinity returns', expected, value);
}

/** The thread that one value of an affinity function stands for. */
export function ownerOf(value: unknown): number {
  if (value instanceof SharedPointer) return value.thread;
  if (value === null) return 0;
  if (Number.isInteger(value) && (value as number) >= 0) return (value as number) % THREADS;
  throw affinityError(value);
}
