// Proves that a captured variable has left its dead zone, for Node versions whose snapshots do not show it.
// Every answer errs towards "not proved".
//
// The statements of a scope run in the order of the text, once for each instance of the scope. So a closure made
// after a declaration sees it initialised. The exceptions are `switch`, which jumps, and hoisted functions.

import type { Reference, Scope, Variable } from 'eslint-scope';
import type { Node } from 'estree';
import { analyseFunction, findDeclaration, spanOf } from './declarations.js';
import type { Script, Span } from './scripts.js';

/** `true` if it always holds. Otherwise, variables of the same scope: it holds once any of them has a value. */
export type Proof = true | readonly string[];

/** `isScriptScope` says that the variable belongs to a classic script, whose text may look just like CommonJS. */
export function proveInitialised(script: Script, span: Span, name: string, isScriptScope: boolean): Proof {
  const declaration = findDeclaration(script, span, name);
  if (typeof declaration === 'string') return [];
  const { variable, user } = declaration;
  const { scope } = variable;
  if (variable.defs.length > 0 && variable.defs.every(isHoisted)) return true;
  const ready = initialisedAt(variable);
  if (ready === undefined || scope.type === 'switch') return [];

  const sharesFunctions = scope.block.type === 'Program' && (isScriptScope || script.mayBeEvalCode);
  const seesAllUses = !sharesFunctions && !script.mayCallEval && keepsFunctionsPrivate(scope);
  const visited = new Set<Scope>();

  const runsOnlyWhenReady = (from: Scope, position: number): boolean => {
    let outermost = from;
    while (outermost !== scope && outermost.upper && outermost.upper !== scope) outermost = outermost.upper;
    const block: Node = outermost.block;
    if (outermost === scope || block.type !== 'FunctionDeclaration') return position >= ready;
    // A hoisted function exists from the start, but nothing can call it before its name has been evaluated.
    if (visited.has(outermost)) return true;
    visited.add(outermost);
    if (!seesAllUses || isExported(scope, block)) return false;
    return usesOf(block.id.name, scope).every((use) => runsOnlyWhenReady(use.from, spanOf(use.identifier).start));
  };

  if (variable.defs.some(({ type }) => type === 'Parameter')) return span.start >= ready || [];
  return runsOnlyWhenReady(user, span.start) || declaredFrom(scope, ready);
}

/** Whether the function may use one of its own variables before the declaration has run, which is an error. */
export function mayUseLocalEarly(source: string): boolean {
  const isUsedEarly = (variable: Variable) => {
    const { defs, references, scope } = variable;
    if (defs.every(isHoisted)) return false;
    const block: Node = scope.block;
    const declared = spanOf(defs[0].name).start;
    const parameter = 'params' in block ? block.params.find((node) => spanOf(node).end > declared) : undefined;
    const ready = parameter ? spanOf(parameter).end : (initialisedAt(variable) ?? Infinity);
    return references.some(
      ({ from, identifier, init }) =>
        !init && from.variableScope === scope.variableScope && spanOf(identifier).start < ready,
    );
  };
  return analyseFunction(source)?.some(({ variables }) => variables.some(isUsedEarly)) ?? true;
}

type Definition = Variable['defs'][number];

function isHoisted(definition: Definition): boolean {
  return definition.type === 'FunctionName' || (definition.type === 'Variable' && definition.parent.kind === 'var');
}

/** The position from which code in the variable's scope sees it initialised. Imports have none. */
function initialisedAt({ defs, scope }: Variable): number | undefined {
  const block: Node = scope.block;
  switch (defs.at(0)?.type) {
    case 'Parameter':
    case 'CatchClause':
      return 'body' in block && block.body ? spanOf(block.body).start : undefined;
    case 'Variable':
    case 'ClassName':
      if (block.type === 'ForInStatement' || block.type === 'ForOfStatement') return spanOf(block.body).start;
      return spanOf(defs[0].node as Node).end;
    default:
      return undefined;
  }
}

/** The `let`, `const` and `class` variables of `scope` that are declared at or after `position`. */
function declaredFrom(scope: Scope, position: number): string[] {
  const isLater = (definition: Definition) =>
    (definition.type === 'Variable' || definition.type === 'ClassName') &&
    !isHoisted(definition) &&
    spanOf(definition.name).start >= position;
  return scope.variables.filter(({ defs }) => defs.length === 1 && isLater(defs[0])).map(({ name }) => name);
}

/** In sloppy code, a block's functions leak out of it, and `arguments` aliases one that is named like a parameter. */
function keepsFunctionsPrivate(scope: Scope): boolean {
  return scope.isStrict || (scope.type === 'function' && !scope.set.get('arguments')?.references.length);
}

/** In an import cycle, another module can call an exported function before this one has started. */
function isExported(scope: Scope, declaration: Node & { type: 'FunctionDeclaration' }): boolean {
  const block: Node = scope.block;
  if (block.type !== 'Program') return false;
  return block.body.some((statement) => {
    if (statement.type !== 'ExportNamedDeclaration' && statement.type !== 'ExportDefaultDeclaration') return false;
    if (statement.declaration === declaration) return true;
    // Only `export default function () {}` has no name.
    const name = (declaration.id as typeof declaration.id | null)?.name;
    return (
      'specifiers' in statement && statement.specifiers.some(({ local }) => 'name' in local && local.name === name)
    );
  });
}

/** By name alone, since eslint-scope leaves references inside `with` unresolved. */
function usesOf(name: string, scope: Scope): Reference[] {
  const own = scope.references.filter(({ identifier }) => identifier.name === name);
  return own.concat(scope.childScopes.flatMap((child) => usesOf(name, child)));
}
