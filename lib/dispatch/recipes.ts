/** V8's maths varies with its version and platform, so each function is compared with the running V8 on first use. */
import { addon } from '../addon';
import { FUNCTIONS, RECIPES, type Library, type Recipe } from '../maths/library';
import { WORDS } from '../maths/primitives';
import { probesFor } from '../maths/probes';
import { originalMath } from './builtins';
import { log } from './log';

type Maths = (...operands: number[]) => number;

const chosen = new Map<string, Recipe | undefined>();

/** The library as it runs in V8, with `routine` behind `inV8`. */
export function libraryWith(routine: string | undefined, fallback: Maths): Library {
  return {
    ...WORDS,
    ...FUNCTIONS,
    inV8: (_, x, y = 0) => (routine ? addon().callRoutine(routine, x, y)! : fallback(x, y)),
  };
}

function check(name: string, recipe: Recipe, original: Maths): Recipe | undefined {
  const { method, routine, needsRoutine, vouchedBy, platform = process.platform } = recipe;
  const reachable = routine !== undefined && addon().callRoutine(routine, 0, 0) !== undefined ? routine : undefined;
  if (platform !== process.platform || (needsRoutine && !reachable)) return undefined;
  if (vouchedBy && recipeFor(vouchedBy)?.method !== RECIPES[vouchedBy][0].method) return undefined;
  const library = libraryWith(reachable, original);
  const ours = library[method] as Maths;
  const agrees = probesFor(name).every((operands) => Object.is(ours.apply(library, operands), original(...operands)));
  return agrees ? { method, routine: reachable } : undefined;
}

export function recipeFor(name: string): Recipe | undefined {
  if (!chosen.has(name)) {
    const original = name === 'pow' ? (x: number, y: number) => x ** y : originalMath(name);
    let found: Recipe | undefined;
    for (const recipe of original ? RECIPES[name] : []) found ??= check(name, recipe, original!);
    log('Math.%s is computed by %s', name, found?.method ?? 'V8 alone');
    chosen.set(name, found);
  }
  return chosen.get(name);
}
