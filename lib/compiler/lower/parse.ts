import { parse } from 'acorn';
import { analyze, type Scope, type ScopeManager, type Variable } from 'eslint-scope';
import type * as ES from 'estree';
import { isStackOverflow, tooDeep, tooLarge, Unsupported, type Place } from '../obstacle';

const LONGEST_SOURCE = 200_000;

export interface ParsedFunction {
  readonly node: ES.Function | ES.Class;
  readonly text: string;
  /** The text that the nodes' ranges refer to. */
  readonly within: Place['within'];
  readonly scopes: ScopeManager;
  /** The local variable that each identifier means. Free variables are absent. */
  readonly locals: ReadonlyMap<ES.Node, Variable>;
  readonly freeNames: readonly string[];
  /** The free variables that it assigns. */
  readonly assignedNames: readonly string[];
}

function tryParse(source: string): ES.Program | undefined {
  try {
    return parse(source, { ecmaVersion: 'latest', ranges: true, checkPrivateFields: false }) as ES.Program;
  } catch (error) {
    if (isStackOverflow(error)) throw tooDeep();
    return undefined;
  }
}

/** A function's text does not say whether it is strict, and that decides how far a function in a block is seen. */
function assertBlockFunctionsStayInside(all: readonly Scope[]): void {
  for (const scope of all) {
    if (scope.type === 'function') continue;
    for (const variable of scope.variables) {
      if (!variable.defs.some(({ node }) => node.type === 'FunctionDeclaration')) continue;
      const meansAnother = ({ references }: Scope): boolean =>
        references.some(({ identifier, resolved }) => identifier.name === variable.name && resolved !== variable);
      if (all.some(meansAnother)) {
        throw new Unsupported(`the function \`${variable.name}\` is named outside its block`, 'declare it with const');
      }
    }
  }
}

/** A default value can tell a parameter from a `var` of the same name, which the scope analysis takes for one. */
function assertParametersAreNotRedeclared(all: readonly Scope[]): void {
  for (const { block, variables } of all) {
    if (!('params' in block) || block.params.every(({ type }) => type === 'Identifier')) continue;
    const twice = variables.find(({ defs }) => defs.length > 1 && defs.some(({ type }) => type === 'Parameter'));
    if (twice) throw new Unsupported(`the parameter \`${twice.name}\` is declared again`, 'rename one of the two');
  }
}

/** Parses what `Function.prototype.toString` gives. */
export function parseFunction(text: string): ParsedFunction {
  if (text.length > LONGEST_SOURCE) throw tooLarge(`uses a function of over ${LONGEST_SOURCE} characters`);
  // A method's text is an expression only inside an object literal, or a class if its name is private.
  for (const source of [`(${text}\n)`, `({${text}\n})`, `(class{${text}\n})`]) {
    const program = tryParse(source);
    if (!program) continue;
    const { expression } = program.body[0] as ES.ExpressionStatement;
    const isWrapped = source.startsWith('(class{') && !text.startsWith('class');
    const wrapper =
      expression.type === 'ObjectExpression'
        ? expression.properties
        : isWrapped
          ? (expression as ES.Class).body.body
          : [];
    const node = (wrapper[0] as ES.Property | undefined)?.value ?? expression;
    if (
      node.type !== 'FunctionExpression' &&
      node.type !== 'ArrowFunctionExpression' &&
      node.type !== 'ClassExpression'
    )
      break;

    // The text of a declaration looks like a named expression, whose name would be a local. Treat it as free.
    if (node.type !== 'ArrowFunctionExpression') node.id = null;
    const scopes = analyze(program, { ecmaVersion: 2026, ignoreEval: true, optimistic: true });
    assertBlockFunctionsStayInside(scopes.scopes);
    assertParametersAreNotRedeclared(scopes.scopes);
    const locals = new Map<ES.Node, Variable>();
    for (const scope of scopes.scopes) {
      for (const variable of scope.variables) for (const name of variable.identifiers) locals.set(name, variable);
      for (const { identifier, resolved } of scope.references)
        if (resolved) locals.set(identifier as ES.Node, resolved);
    }
    const { through } = scopes.globalScope!;
    const namesOf = (uses: typeof through): string[] => [...new Set(uses.map(({ identifier }) => identifier.name))];
    const [freeNames, assignedNames] = [through, through.filter((use) => use.isWrite())].map(namesOf);
    return { node, text, within: { source }, scopes, locals, freeNames, assignedNames };
  }
  throw new Unsupported(
    'a function uses `import.meta`, or `super` from outside itself',
    'use a plain function, and pass it the values that it needs',
  );
}
