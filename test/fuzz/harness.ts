/**
 * Runs a scenario with plain loops and compiled, and compares. `judge` travels as text, to the process that runs the
 * kernels and into printed programs, so it may use nothing from outside itself but types and globals.
 */
import type * as Abreast from '../../dist';

type Elements = ArrayBufferView & { readonly length: number; [index: number]: number | bigint };

interface ElementsType {
  new (buffer: ArrayBufferLike, offset?: number, length?: number): Elements;
  readonly BYTES_PER_ELEMENT: number;
}

type Body = (...params: unknown[]) => unknown;

export interface Tools {
  parallelFor(range: Abreast.Range, body: Body, options: { args?: unknown[] }): void;
  configure(settings: Abreast.Settings): void;
  /** An array with a margin around it, in which a stray store will show. */
  array(type: ElementsType, length: number, valueAt: (k: number) => number | bigint): Elements;
  /** An array that starts `shift` of its elements after the start of `host`. */
  view(type: ElementsType, length: number, host: Elements, shift: number): Elements;
  /** Runs a loop, and notes what it threw and what it left in the arrays. No array is used for a second loop. */
  check(arrays: Record<string, Elements>, run: () => void): void;
}

export type Scenario = (tools: Tools) => void;

export type Summary = Pick<Abreast.Plan, 'engine' | 'parallel' | 'lanes' | 'threads' | 'bailed' | 'notes'>;

export interface Verdict {
  readonly failure?: string;
  readonly plans: readonly Summary[];
  readonly threw: boolean;
}

export function judge(abreast: typeof Abreast, scenario: Scenario): Verdict {
  const MARGIN = 128;
  const show = (value: unknown): string => (Object.is(value, -0) ? '-0' : String(value));

  // In the mode 'trace', the loop goes on after a throw, to find the bytes that later items may have written.
  function play(mode: 'plain' | 'trace' | 'compiled') {
    const outcomes: { error: string; arrays: [name: string, whole: Elements][] }[] = [];
    const wholes = new Map<Elements, Elements>();
    const unpromised = new Map<ArrayBufferLike, Uint8Array>();
    const errors: unknown[] = [];

    function over(type: ElementsType, buffer: ArrayBufferLike, offset: number, length: number): Elements {
      const made = Object.is(type, Buffer) ? Buffer.from(buffer, offset, length) : new type(buffer, offset, length);
      if (mode !== 'trace') return made;
      return new Proxy<Elements>(made, {
        get: (target, key) => Reflect.get(target, key),
        set(target, key, value) {
          const at = offset + Number(key) * type.BYTES_PER_ELEMENT;
          if (errors.length > 0 && key in target && at >= 0)
            unpromised.get(buffer)!.fill(1, at, at + type.BYTES_PER_ELEMENT);
          return Reflect.set(target, key, value);
        },
      });
    }

    function nest(extents: Abreast.Extent[], indices: number[], body: Body, args: unknown[]): void {
      const extent = extents[indices.length];
      if (extent !== undefined) {
        const { start, end } = typeof extent === 'number' ? { start: 0, end: extent } : extent;
        for (let k = start + 0; k < end; k++) nest(extents, [...indices, k], body, args);
        return;
      }
      try {
        body(...indices, ...args);
      } catch (error) {
        if (mode === 'plain') throw error;
        errors.push(error);
      }
    }

    scenario({
      configure: abreast.configure,
      parallelFor(range, body, options) {
        if (mode === 'compiled') abreast.parallelFor(range, body, options);
        else nest([range].flat(), [], body, options.args ?? []);
      },
      array(type, wanted, valueAt) {
        const [length, size] = [Math.max(0, wanted | 0), type.BYTES_PER_ELEMENT];
        const buffer = new ArrayBuffer(Math.ceil((length * size) / 8) * 8 + 2 * MARGIN);
        new Uint8Array(buffer).fill(0x55);
        const whole = Object.is(type, Buffer) ? new Uint8Array(buffer) : new type(buffer);
        for (let k = 0; k < length; k++) whole[MARGIN / size + k] = valueAt(k);
        const made = over(type, buffer, MARGIN, length);
        wholes.set(made, whole);
        unpromised.set(buffer, new Uint8Array(buffer.byteLength));
        return made;
      },
      view(type, wanted, { buffer }, shift) {
        const offset = Math.min(MARGIN + shift * type.BYTES_PER_ELEMENT, buffer.byteLength);
        const room = (buffer.byteLength - offset) / type.BYTES_PER_ELEMENT;
        return over(type, buffer, offset, Math.max(0, Math.min(wanted | 0, room)));
      },
      check(arrays, run) {
        let error = 'nothing';
        try {
          run();
        } catch (thrown) {
          error = show(thrown);
        }
        errors.length = 0;
        const owners = Object.entries(arrays).filter(([, array]) => wholes.has(array));
        outcomes.push({ error, arrays: owners.map(([name, array]) => [name, wholes.get(array)!]) });
      },
    });
    return { outcomes, unpromised };
  }

  const expected = play('plain').outcomes;
  let actual = expected;
  const plans = abreast.explain(() => (actual = play('compiled').outcomes));
  let traced: ReturnType<typeof play> | undefined;

  function difference(call: number): string | undefined {
    const [{ error, arrays }, got] = [expected[call], actual[call]];
    if (got.error !== error) return `threw ${got.error}, where V8 throws ${error}`;
    for (const [which, [name, whole]] of arrays.entries()) {
      const [other, size] = [got.arrays[which][1], whole.byteLength / whole.length];
      for (let k = 0; k < whole.length; k++) {
        if (Object.is(whole[k], other[k])) continue;
        if (error !== 'nothing') {
          traced ??= play('trace');
          const written = traced.unpromised.get(traced.outcomes[call].arrays[which][1].buffer)!;
          if (written.subarray(k * size, (k + 1) * size).includes(1)) continue;
        }
        return `${name}[${k - MARGIN / size}] is ${show(other[k])}, where V8 gives ${show(whole[k])}`;
      }
    }
    return plans[call]?.notes.find((note) => note.includes('abreast failed to compile'));
  }

  const failures = expected.flatMap((_, call) => {
    const found = difference(call);
    return found ? [`call ${call + 1}: ${found}\n${plans[call]}`] : [];
  });
  return { failure: failures[0], plans, threw: expected.some(({ error }) => error !== 'nothing') };
}
