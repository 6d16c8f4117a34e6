// What a snapshot does not show has to be learnt from the script's text. It is the same for every closure made at one
// place in the source, so it is worked out once for that place.

import type { Proof } from './dead-zone.js';
import type { PrivateMember } from './declarations.js';
import { findFunction, getScript, type Script, type Span } from './scripts.js';
import type { Location, Scope } from './snapshot.js';

/* eslint-disable @typescript-eslint/no-require-imports -- most scripts never need the parser */
const declarations = () => require('./declarations.js') as typeof import('./declarations.js');
const deadZone = () => require('./dead-zone.js') as typeof import('./dead-zone.js');
const constants = () => require('./constants.js') as typeof import('./constants.js');
/* eslint-enable @typescript-eslint/no-require-imports */

/** Finds every `function` keyword with the name after it, and some lookalikes in strings and comments. */
const FUNCTION_HEAD = /(?:\basync[ \t]+)?\bfunction\b(?=(?:[\s*]|\/\/.*|\/\*[^]*?\*\/)*([^\s(/]*))/g;
/** An escape or an HTML-like comment, behind which any name may be. */
const OBSCURED_NAME = /\\|<!--|-->/;

/** Analysing this many characters takes about as long as reading a closure. */
const CHARACTERS_PER_READING = 400;
/** By script: how often a closure has been read again. */
const rereadings = new Map<string, number>();

const MAX_CACHED_SITES = 4096;
const sites = new Map<string, Site>();

export function getSite(fn: object, location: Location): Site {
  const key = `${location.scriptId}:${location.lineNumber}:${location.columnNumber}`;
  let site = sites.get(key);
  if (!site) {
    site = new Site(location, Function.prototype.toString.call(fn));
    if (sites.size === MAX_CACHED_SITES) for (const cache of [sites, rereadings]) cache.clear();
    sites.set(key, site);
  }
  return site;
}

export class Site {
  readonly mayBeEvalCode: boolean;
  /** No `eval` can add a variable to the scopes around this place later on. */
  readonly hasFixedScopes: boolean;
  private readonly span: Span | undefined;
  private readonly scriptLength: number;
  private readonly constants = new Map<string, boolean>();
  private readonly ownerOnly = new Map<string, boolean>();
  private usesLocalEarly: boolean | undefined;
  private readonly functionNames = new Map<string, boolean>();
  private readonly ownNames = new Map<string, boolean>();
  private readonly proofs = new Map<string, Proof>();
  private readonly privateMembers = new Map<string, PrivateMember | undefined>();

  constructor(
    private readonly location: Location,
    source: string,
  ) {
    const script = this.script();
    this.span = findFunction(script, location, source);
    this.scriptLength = script.text.length;
    this.mayBeEvalCode = script.mayBeEvalCode;
    this.hasFixedScopes = !script.mayBeEvalCode && !script.mayCallEval;
  }

  /**
   * Whether `name` may be the own name of a function expression in this script, as in `(function f() { () => f })`.
   * Snapshots leave that variable out without a trace, so a lookup would find whatever it shadows.
   */
  mayBeFunctionName(name: string): boolean {
    let answer = this.functionNames.get(name);
    if (answer === undefined) this.functionNames.set(name, (answer = this.findFunctionName(name)));
    return answer;
  }

  /** Whether the function is itself the expression that bears `name`. */
  isOwnName(name: string): boolean {
    let answer = this.ownNames.get(name);
    if (answer === undefined) {
      const found = this.span ? declarations().findDeclaration(this.script(), this.span, name) : 'unknown';
      const named = typeof found === 'object' && found.variable.scope.type === 'function-expression-name';
      this.ownNames.set(name, (answer = named && found.variable.scope === found.user.upper));
    }
    return answer;
  }

  /** Whether `name`, which reads as `undefined` in `scope`, is surely out of its dead zone. */
  isInitialised(name: string, scope: Scope): boolean {
    let proof = this.proofs.get(name);
    if (proof === undefined) {
      const isScriptScope = scope.description === 'Script';
      proof = this.span ? deadZone().proveInitialised(this.script(), this.span, name, isScriptScope) : [];
      this.proofs.set(name, proof);
    }
    return proof === true || proof.some((later) => scope.object[later] !== undefined);
  }

  /** Counts a closure that is read again, and says whether those of this script have repaid its analysis. */
  repaysAnalysis(): boolean {
    const { scriptId } = this.location;
    const count = (rereadings.get(scriptId) ?? 0) + 1;
    rereadings.set(scriptId, count);
    return count * CHARACTERS_PER_READING > this.scriptLength;
  }

  /** Whether `name`, which has a value other than `undefined` in `scope`, will always have it. */
  isConstant(name: string, scope: Scope): boolean {
    if (!this.span || scope.description === 'Global') return false;
    if (!this.constants.has(name))
      this.constants.set(
        name,
        constants().proveConstant(this.script(), this.span, name, scope.description === 'Script'),
      );
    return this.constants.get(name)!;
  }

  /** Whether no call of a function can assign `name`, as only the code that declares it in `scope` does. */
  isSetByOwnerOnly(name: string, { description }: Scope): boolean {
    if (!this.span || !this.hasFixedScopes || description === 'Global' || description === 'Script') return false;
    if (!this.ownerOnly.has(name))
      this.ownerOnly.set(name, constants().proveSetByOwnerOnly(this.script(), this.span, name));
    return this.ownerOnly.get(name)!;
  }

  /** `fn` is any closure made at this place. */
  mayUseLocalEarly(fn: object): boolean {
    return (this.usesLocalEarly ??= deadZone().mayUseLocalEarly(Function.prototype.toString.call(fn)));
  }

  /** Undefined unless a class around this place is known to declare `name`. */
  privateMember(name: string): PrivateMember | undefined {
    if (this.span && !this.privateMembers.has(name)) {
      this.privateMembers.set(name, declarations().findPrivateMember(this.script(), this.span, name));
    }
    return this.privateMembers.get(name);
  }

  private findFunctionName(name: string): boolean {
    const { span } = this;
    const script = this.script();
    for (const { index, 1: found } of script.text.matchAll(FUNCTION_HEAD)) {
      if (span && index > span.start) break;
      if (found !== name && !OBSCURED_NAME.test(found)) continue;
      if (!span) return true;
      // Usually it is a helper declared further up, and the whole script need not be parsed.
      if (declarations().functionEndsBy(script, index, span.start)) continue;
      const declaration = declarations().findDeclaration(script, span, name);
      if (typeof declaration === 'string') return declaration === 'unknown';
      return declaration.variable.scope.type === 'function-expression-name';
    }
    return false;
  }

  /** Not stored, so that sites do not keep every script's text alive. */
  private script(): Script {
    return getScript(this.location.scriptId);
  }
}
