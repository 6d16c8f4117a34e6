/**
 * Lowering asks questions about a call, and they are written down with their answers. Any later call that gives the
 * same answers lowers to the same IR, and asking again is also what fills its frame. So nothing is ever stale.
 */
import type { Property, Shape, World } from '../compiler/world';
import { recipeFor } from './recipes';
import type { Reading } from './shapes';

export interface Question {
  readonly ask: (reading: Reading) => Property;
  readonly answer: Property;
}

function isSame(a: Property, b: Property): boolean {
  if (a.kind === 'accessor') return b.kind === 'accessor' && isSame(a.getter, b.getter);
  if (a.kind === 'opaque') return b.kind === 'opaque' && a.obstacle === b.obstacle;
  for (const key in a) if (!Object.is(a[key as keyof Shape], b[key as keyof Shape])) return false;
  return true;
}

export function answersAgain(questions: readonly Question[], reading: Reading): boolean {
  reading.restart();
  return questions.every(({ ask, answer }) => isSame(answer, ask(reading)));
}

// These are made out here so that a kept question holds on to no value of the call that first asked it.
const askBody = (reading: Reading): Shape => reading.shapeOf(reading.loop.body);
const askArgument = (k: number) => (reading: Reading) => reading.shapeOf(reading.loop.args[k]);
const askVariable =
  (...query: Parameters<World['variable']>) =>
  (reading: Reading) =>
    reading.variable(...query);
const askProperty =
  (...query: Parameters<World['property']>) =>
  (reading: Reading) =>
    reading.property(...query);

/** A world that adds each new question to `questions`. */
export function recordingWorld(reading: Reading, questions: Question[]): World {
  const answers = new Map<string, Property>();
  function record<T extends Property>(key: string, ask: (reading: Reading) => T): T {
    if (!answers.has(key)) {
      answers.set(key, ask(reading));
      questions.push({ ask, answer: answers.get(key)! });
    }
    return answers.get(key) as T;
  }
  reading.restart();
  return {
    dimensions: reading.loop.counts.length,
    body: record('body', askBody),
    args: reading.loop.args.map((_, k) => record(`argument ${k}`, askArgument(k))),
    recipe: recipeFor,
    variable: (owner, name, names) => record(`variable ${owner} ${name}`, askVariable(owner, name, names)),
    property: (owner, key) => record(`property ${owner} ${key}`, askProperty(owner, key)),
  };
}
