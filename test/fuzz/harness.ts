/**
 * Runs a scenario with plain loops and compiled, and compares. `judge` travels as text, to the process that runs the
 * kernels and into printed programs, so it may use nothing from outside itself but types and globals.
 */
import type * as Abreast from '../../dist';
import type * as Promises from '../../dist/promises';
import type { outline as Outline } from './outline';

type Elements = ArrayBufferView & { readonly length: number; [index: number]: number | bigint };

interface ElementsType {
  new (buffer: ArrayBufferLike, offset?: number, length?: number): Elements;
  readonly BYTES_PER_ELEMENT: number;
}

type Body = (...params: unknown[]) => unknown;

type List = unknown[];
type Options = { args?: unknown[]; into?: List; device?: 'cpu' };

interface Loops {
  parallelFor(range: Abreast.Range, body: Body, options: Options): void;
  parallelReduce(range: Abreast.Range, body: Body, combine: Body, initial: unknown, options: Options): unknown;
  parallelScan(n: number, body: Body, combine: Body, initial: unknown, out: List, options: Options): List;
  parallelMap(array: List, body: Body, options: Options): List;
  parallelFilter(array: List, body: Body, options: Options): List;
}

export interface Tools extends Loops {
  configure(settings: Abreast.Settings): void;
  random: typeof Abreast.random;
  /** For an array that the loop only reads. */
  toDevice(array: Elements): object;
  /** The same loops as promises, where they are compiled. */
  promised: Loops;
  /** An array with a margin around it, in which a stray store will show. */
  array(type: ElementsType, length: number, valueAt: (k: number) => number | bigint): Elements;
  /** An array that starts `shift` of its elements after the start of `host`. */
  view(type: ElementsType, length: number, host: Elements, shift: number): Elements;
  /**
   * Runs a loop, and notes what it returned or threw, and what it left in the arrays and in the rest of the state. No
   * array is used for a second loop. Once an item of a parallel loop throws, `state().shared` may be anything.
   */
  check(arrays: Record<string, Elements>, run: () => unknown, state?: () => object): Promise<void>;
}

export type Scenario = (tools: Tools) => Promise<void>;

export type Summary = Pick<Abreast.Plan, 'engine' | 'parallel' | 'lanes' | 'threads' | 'bailed' | 'notes'>;

export interface Verdict {
  readonly failure?: string;
  /** The names of the loops that were called. */
  readonly loops: readonly string[];
  readonly plans: readonly Summary[];
  readonly threw: boolean;
}

export async function judge(
  abreast: typeof Abreast,
  promises: typeof Promises,
  scenario: Scenario,
  outline: typeof Outline,
): Promise<Verdict> {
  const MARGIN = 128;
  const ON_CPU = { device: 'cpu' } as const;
  const library = abreast as unknown as Loops;
  const plans: Abreast.Plan[][] = [];
  const show = (value: unknown): string => (Object.is(value, -0) ? '-0' : String(value));

  // In the mode 'trace', the loop goes on after a throw, to find the bytes that later items may have written.
  async function play(mode: 'plain' | 'trace' | 'compiled') {
    const outcomes: { error: string; arrays: [name: string, whole: Elements][]; state: Map<string, unknown> }[] = [];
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

    function attempt(item: () => unknown): unknown {
      try {
        return item();
      } catch (error) {
        if (mode === 'plain') throw error;
        return void errors.push(error);
      }
    }

    function nest(extents: Abreast.Extent[], indices: number[], visit: Body): void {
      const extent = extents[indices.length];
      if (extent === undefined) return void attempt(() => visit(...indices));
      const { start, end } = typeof extent === 'number' ? { start: 0, end: extent } : extent;
      for (let k = start + 0; k < end; k++) nest(extents, [...indices, k], visit);
    }

    /** Gives the values, and the result after each, taken in order. */
    function fold(range: Abreast.Range, body: Body, combine: Body, initial: unknown, { args = [] }: Options) {
      const [values, results]: List[] = [[], [initial]];
      nest([range].flat(), [], (...indices) => {
        values.push(body(...indices, ...args));
        results.push(combine(results.at(-1), values.at(-1)));
      });
      // Only the library knows its grouping, which must not depend on where the values came from.
      const regroups = typeof initial === 'number' && /=> a [+*] b$/.test(String(combine));
      return { results, regroups, valueAt: ((k: number) => values[k]) as Body, count: values.length };
    }

    const inV8: Loops = {
      parallelFor: (range, body, { args = [] }) => nest([range].flat(), [], (...indices) => body(...indices, ...args)),
      parallelReduce(range, body, combine, initial, options) {
        const { results, regroups, valueAt, count } = fold(range, body, combine, initial, options);
        return regroups ? library.parallelReduce(count, valueAt, combine, initial, ON_CPU) : results.at(-1);
      },
      parallelScan(n, body, combine, initial, out, options) {
        const { results, regroups, valueAt, count } = fold(n, body, combine, initial, options);
        return regroups
          ? library.parallelScan(count, valueAt, combine, initial, out, ON_CPU)
          : Object.assign(out, results.slice(1));
      },
      parallelMap(array, body, { args = [], into }) {
        if (!into) return array.map((...given) => attempt(() => body(...given, ...args)));
        array.forEach((value, k) => attempt(() => (into[k] = body(value, k, array, ...args))));
        return into;
      },
      parallelFilter: (array, body, { args = [] }) =>
        array.filter((...given) => attempt(() => body(...given, ...args))),
    };

    await scenario({
      ...(mode === 'compiled' ? library : inV8),
      promised: mode === 'compiled' ? (promises as unknown as Loops) : inV8,
      configure: abreast.configure,
      random: abreast.random,
      toDevice: (array) => (mode === 'compiled' ? abreast.toDevice(array as Uint8Array) : array),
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
      async check(arrays, run, stateOf) {
        let error = 'nothing';
        let result: unknown;
        const logged: unknown[] = [];
        const { write } = process.stdout;
        process.stdout.write = (text: unknown) => logged.push(text) > 0;
        const guarded = async (): Promise<unknown> => run();
        let running!: Promise<unknown>;
        if (mode === 'compiled') plans.push(abreast.explain(() => (running = guarded())));
        else running = guarded();
        try {
          result = await running;
        } catch (thrown) {
          error = show(thrown);
        }
        process.stdout.write = write;
        const state = outline({ ...stateOf?.(), result, logged });
        errors.length = 0;
        const owners = Object.entries(arrays).filter(([, array]) => wholes.has(array));
        outcomes.push({ error, state, arrays: owners.map(([name, array]) => [name, wholes.get(array)!]) });
      },
    });
    return { outcomes, unpromised };
  }

  const expected = (await play('plain')).outcomes;
  const actual = (await play('compiled')).outcomes;
  let traced: Awaited<ReturnType<typeof play>> | undefined;

  async function difference(call: number): Promise<string | undefined> {
    const [{ error, arrays, state }, got] = [expected[call], actual[call]];
    if (got.error !== error) return `threw ${got.error}, where V8 throws ${error}`;
    for (const [which, [name, whole]] of arrays.entries()) {
      const [other, size] = [got.arrays[which][1], whole.byteLength / whole.length];
      for (let k = 0; k < whole.length; k++) {
        if (Object.is(whole[k], other[k])) continue;
        if (error !== 'nothing') {
          traced ??= await play('trace');
          const written = traced.unpromised.get(traced.outcomes[call].arrays[which][1].buffer)!;
          if (written.subarray(k * size, (k + 1) * size).includes(1)) continue;
        }
        return `${name}[${k - MARGIN / size}] is ${show(other[k])}, where V8 gives ${show(whole[k])}`;
      }
    }
    const mayRunOn = error !== 'nothing' && plans[call].some(({ parallel }) => parallel);
    for (const path of new Set([...state.keys(), ...got.state.keys()])) {
      const [value, other] = [state.get(path), got.state.get(path)];
      if (Object.is(value, other)) continue;
      if (
        mayRunOn &&
        (path.startsWith('shared') ||
          !Object.is(value, (traced ??= await play('trace')).outcomes[call].state.get(path)))
      )
        continue;
      return `${path} is ${show(other)}, where V8 gives ${show(value)}`;
    }
    return plans[call].flatMap(({ notes }) => notes).find((note) => note.includes('abreast failed to compile'));
  }

  let failure: string | undefined;
  for (let call = 0; call < expected.length && !failure; call++) {
    const found = await difference(call);
    failure = found && `call ${call + 1}: ${found}\n${plans[call].join('\n')}`;
  }
  const loops = [...new Set(String(scenario).match(/parallel\w+|promised|timeout|associative|independent|toDevice/g))];
  return { failure, loops, plans: plans.flat(), threw: expected.some(({ error }) => error !== 'nothing') };
}
