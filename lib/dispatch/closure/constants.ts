// Proves that a captured variable never changes once it has a value, so that one reading of a closure serves every call.
// Every answer errs towards "not proved". The script must not use `eval`.

import type { Scope, Variable } from 'eslint-scope';
import type { Node } from 'estree';
import { findDeclaration } from './declarations.js';
import type { Script, Span } from './scripts.js';

function someScope(scope: Scope, test: (scope: Scope) => boolean): boolean {
  return test(scope) || scope.childScopes.some((child) => someScope(child, test));
}

/** A `with` hides what it assigns, and in sloppy code a function in a block also sets a `var` of its name. */
function mayBeWrittenUnseen({ scope, name }: Variable): boolean {
  const declaresInBlock = ({ type, set, isStrict }: Scope): boolean =>
    !isStrict && type !== 'function' && set.get(name)?.defs.some(({ type }) => type === 'FunctionName') === true;
  return someScope(scope, (inner) => inner.type === 'with' || declaresInBlock(inner));
}

function hasAlias({ scope, defs: [definition] }: Variable): boolean {
  return definition.type === 'Parameter' && !scope.isStrict && Boolean(scope.set.get('arguments')?.references.length);
}

/** A `var` must be declared by a statement that cannot run twice. */
function isSetOnce(variable: Variable): boolean {
  const {
    scope,
    defs: [definition],
    references,
  } = variable;
  if (references.some((use) => use.isWrite() && !use.init)) return false;
  if (definition.type === 'Parameter') return !hasAlias(variable);
  if (definition.type === 'ImportBinding') return definition.node.type === 'ImportNamespaceSpecifier';
  if (definition.type !== 'Variable' || definition.parent.kind !== 'var') return true;
  const block: Node = scope.block;
  const body = 'params' in block && block.body.type === 'BlockStatement' ? block.body : block;
  return 'body' in body && Array.isArray(body.body) && (body.body as Node[]).includes(definition.parent);
}

/** `isScriptScope` says that other scripts can see the variable. */
export function proveConstant(script: Script, span: Span, name: string, isScriptScope: boolean): boolean {
  const declaration = findDeclaration(script, span, name);
  if (typeof declaration === 'string') return false;
  const { variable } = declaration;
  const [definition, ...others] = variable.defs;
  if (!definition || others.length > 0 || mayBeWrittenUnseen(variable)) return false;
  return (
    (definition.type === 'Variable' && definition.parent.kind === 'const') || (!isScriptScope && isSetOnce(variable))
  );
}

/** Proves that only the code that declares a variable assigns it, so that no call of any function can. */
export function proveSetByOwnerOnly(script: Script, span: Span, name: string): boolean {
  const declaration = findDeclaration(script, span, name);
  if (typeof declaration === 'string') return false;
  const { variable } = declaration;
  const [definition] = variable.defs;
  if (!definition || definition.type === 'ImportBinding' || hasAlias(variable) || mayBeWrittenUnseen(variable))
    return false;
  const owner = variable.scope.variableScope;
  if ('generator' in owner.block && owner.block.generator) return false;
  return variable.references.every((use) => !use.isWrite() || use.from.variableScope === owner);
}
