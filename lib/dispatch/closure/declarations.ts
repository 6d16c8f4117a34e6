// Finds, in a script's text, the declaration that a function's free variable refers to.
//
// Sloppy code can declare a `var` that is not seen here, through `eval` or a function in a block. The declaration
// found is then one that the `var` hides, so callers must draw only conclusions that are safe for a `var` too.

import { parse, parseExpressionAt, type Options } from 'acorn';
import { analyze, type Scope, type ScopeManager, type Variable } from 'eslint-scope';
import type { Node, Program } from 'estree';
import type { Script, Span } from './scripts.js';

export interface Declaration {
  readonly variable: Variable;
  /** The scope of the function that refers to it. */
  readonly user: Scope;
}

export interface PrivateMember {
  readonly kind: 'field' | 'method' | 'accessor';
  /** The same for all the functions of the class that declares it. */
  readonly declaration: string;
}

/** Analysis takes roughly half a second at this length, which few loops would win back. */
const MAX_ANALYSED_LENGTH = 2_000_000;

/** Syntax trees are large, and wanted only while a loop is first compiled. `null` marks a failure. */
const analyses = new WeakMap<Script, WeakRef<ScopeManager> | null>();

export function spanOf(node: object): Span {
  return node as Span;
}

/** For the function at `span`: 'outside' if the script does not declare `name` for it, 'unknown' if we cannot tell. */
export function findDeclaration(script: Script, span: Span, name: string): Declaration | 'outside' | 'unknown' {
  const user = findScope(script, span);
  if (!user) return 'unknown';
  for (let scope = user.upper; scope; scope = scope.upper) {
    const variable = scope.set.get(name);
    if (variable && isVisibleAt(variable, span.start)) return { variable, user };
  }
  return 'outside';
}

/** What the private `name`, with its `#`, is for the function at `span`. Undefined if we cannot tell. */
export function findPrivateMember(script: Script, span: Span, name: string): PrivateMember | undefined {
  for (let scope = findScope(script, span)?.upper; scope; scope = scope.upper) {
    const block: Node = scope.block;
    if (block.type !== 'ClassDeclaration' && block.type !== 'ClassExpression') continue;
    // The `extends` clause does not see the private names of its own class.
    if (span.start < spanOf(block.body).start) continue;
    for (const member of block.body.body) {
      if (!('key' in member) || member.key.type !== 'PrivateIdentifier' || `#${member.key.name}` !== name) continue;
      const kind = member.type === 'PropertyDefinition' ? 'field' : member.kind === 'method' ? 'method' : 'accessor';
      return { kind, declaration: `${script.hash}:${spanOf(member).start}` };
    }
  }
  return undefined;
}

/** The scopes of one function's source, which may be that of a method. Undefined if it does not parse. */
export function analyseFunction(source: string): Scope[] | undefined {
  const options: Options = {
    ecmaVersion: 'latest',
    ranges: true,
    checkPrivateFields: false,
    allowSuperOutsideMethod: true,
    allowImportExportEverywhere: true,
  };
  for (const text of [`(${source})`, `({${source}})`, `(class{${source}})`]) {
    try {
      return analyze(parse(text, options) as Program, { ecmaVersion: 2022, ignoreEval: true }).scopes;
    } catch {
      // It has another of the forms.
    }
  }
  return undefined;
}

/** Whether the function whose keyword is at `start` surely ends by `limit`. It parses little but that function. */
export function functionEndsBy(script: Script, start: number, limit: number): boolean {
  try {
    return parseExpressionAt(script.text, start, parserOptions(script)).end <= limit;
  } catch {
    return false;
  }
}

function findScope(script: Script, span: Span): Scope | undefined {
  // Parents come first, which picks the outer function of `a => b => c`. The node of a method starts after its key.
  return analyse(script)?.scopes.find(
    ({ type, block }) =>
      type === 'function' &&
      block.type !== 'Program' &&
      spanOf(block).end === span.end &&
      spanOf(block).start >= span.start,
  );
}

/** eslint-scope merges a function's parameters with its body, but default values cannot see into the body. */
function isVisibleAt({ scope, defs, name }: Variable, position: number): boolean {
  const block: Node = scope.block;
  if (scope.type !== 'function' || !('params' in block) || position >= spanOf(block.body).start) return true;
  return defs.some(({ type }) => type === 'Parameter') || (name === 'arguments' && defs.length === 0);
}

function analyse(script: Script): ScopeManager | undefined {
  const known = analyses.get(script);
  if (known === null || script.text.length > MAX_ANALYSED_LENGTH) return undefined;
  try {
    const manager =
      known?.deref() ??
      analyze(parse(script.text, parserOptions(script)) as Program, {
        ecmaVersion: 2022,
        sourceType: script.isModule ? 'module' : 'commonjs',
        ignoreEval: true,
      });
    analyses.set(script, new WeakRef(manager));
    return manager;
  } catch {
    analyses.set(script, null);
    return undefined;
  }
}

function parserOptions(script: Script): Options {
  return { ecmaVersion: 'latest', sourceType: script.isModule ? 'module' : 'commonjs', ranges: true };
}
