/**
 * Lowering asks questions about a call, and they are written down with their answers. Any later call that gives the
 * same answers lowers to the same IR, and asking again is also what fills its frame. So nothing is ever stale.
 */
import type { Questions, Shape, World } from '../compiler/world';
import type { Reading } from './reading';
import { recipeFor } from './recipes';
import { sortVariant } from './sorts';
import { atOnce } from './steps';
import { Loader } from './transfers/loader';

/** It holds no value of the call that first asked it, save weakly. */
export interface Question {
  readonly ask: (reading: Reading) => unknown;
  readonly answer: unknown;
}

type Asked = Record<string, (...query: unknown[]) => unknown>;

const TOPICS = [
  ...([
    'variable',
    'bind',
    'receiver',
    'privateName',
    'own',
    'keys',
    'hasSymbols',
    'isWritable',
    'tinyBufferOf',
    'wordsOf',
    'indexAt',
    'timeOf',
    'prototypeOf',
    'intrinsic',
  ] as const),
  ...(['arraysArePlain', 'shortLength', 'hasElement', 'entries', 'boundParts', 'units', 'seed', 'slots'] as const),
] satisfies (keyof Questions)[];

function isSame(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false;
  if (Array.isArray(a) && a.length !== (b as unknown[]).length) return false;
  for (const key in a) if (!isSame(a[key as keyof object], b[key as keyof object])) return false;
  return true;
}

/** Most answers are of these kinds, and this is most of the time of a short call. */
function isSameAnswer(given: unknown, found: unknown): boolean {
  const a = given as Shape | undefined;
  const b = found as Shape | undefined;
  switch (a?.kind) {
    case 'number':
      return b?.kind === 'number' && a.slot === b.slot;
    case 'array':
      return (
        b?.kind === 'array' &&
        a.reference === b.reference &&
        a.form === b.form &&
        a.addressSlot === b.addressSlot &&
        a.isShared === b.isShared &&
        a.isResident === b.isResident &&
        a.isMirror === b.isMirror
      );
    case 'object':
      return b?.kind === 'object' && a.reference === b.reference && a.form === b.form;
    case 'function':
      return b?.kind === 'function' && a.reference === b.reference && a.source === b.source;
    case 'builtin':
      return b?.kind === 'builtin' && a.reference === b.reference && a.name === b.name;
    default:
      return isSame(a, b);
  }
}

export function answersAgain(questions: readonly Question[], reading: Reading): boolean {
  for (const { ask, answer } of questions) if (!isSameAnswer(answer, ask(reading))) return false;
  return true;
}

// These are made out here so that a kept question closes over nothing else.
const askBody = (reading: Reading): Shape => reading.value(reading.loop.body);
const askArgument = (k: number) => (reading: Reading) => reading.value(reading.loop.args[k]);
const askAbout = (topic: string, query: unknown[]) => (reading: Reading) =>
  (reading as unknown as Asked)[topic](...query);
const askPinned = (pinned: WeakRef<object>) => (reading: Reading) => reading.value(pinned.deref());

/** A world that adds each new question to `questions`. */
export function recordingWorld(reading: Reading, questions: Question[]): World {
  const answers = new Map<string, unknown>();
  function record<T>(ask: (reading: Reading) => T): T {
    const answer = ask(reading);
    questions.push({ ask, answer });
    return answer;
  }
  const asker =
    (topic: (typeof TOPICS)[number]) =>
    (...query: unknown[]) => {
      // A new binding can change what a variable or an export is seen to be.
      const isRead = topic === 'variable' || (topic === 'own' && reading.mayAliasVariables(query[0] as number));
      const parts = query.slice(0, 2).map((part) => (typeof part === 'symbol' ? [part.toString()] : part));
      const key = JSON.stringify([topic, isRead && reading.bindings.length, ...parts]);
      if (!answers.has(key)) answers.set(key, record(askAbout(topic, query)));
      return answers.get(key);
    };
  /** A prototype or a function that is met only inside an array is known by its identity. */
  const pin = (object: object | null): Shape =>
    object === null || reading.shapes.has(object) ? reading.value(object) : record(askPinned(new WeakRef(object)));

  return {
    ...(Object.fromEntries(TOPICS.map((topic) => [topic, asker(topic)])) as unknown as Questions),
    dimensions: reading.loop.counts.length,
    body: record(askBody),
    args: reading.loop.args.map((_, k) => record(askArgument(k))),
    recipe: recipeFor,
    sortVariant,
    survey: (transfers, thorough) => atOnce(new Loader(transfers, reading, { pin, thorough }).gather()),
  };
}
