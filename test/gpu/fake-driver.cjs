// Preloaded beside fake-driver.cc. It compiles each GPU module for this CPU as well, and tells that driver where it is.
/* eslint-disable @typescript-eslint/no-require-imports -- Node preloads only CommonJS on version 20 */
const native = /** @type {typeof import('../../dist/addon')} */ (require('../../dist/addon')).addon();
const { compile, Task } = native;
/** @typedef {import('../../dist/addon').MachineTarget} Target */

/** A kernel's code must outlive its module. */
const kept = [];

/** @param {string} ir */
function forThisCpu(ir) {
  const [header, list] = /** @type {string[]} */ (
    /define ptx_kernel void @kernel\((.*)\) nounwind \{\nentry:\n/.exec(ir)
  );
  const names = list.split(', ').map((each) => each.slice('i64 '.length));
  const entry = `define void @kernel(i64* %frame, i64 %thread, i64 %blocks, i64 %worker) nounwind {
    asked:
      %isAsked = icmp eq i64 %thread, -1
      br i1 %isAsked, label %answer, label %entry
    answer:
      store i64 ptrtoint (void (i64*, i64, i64, i64)* @kernel to i64), i64* %frame
      ret void
    entry:
      ${names.map((name, k) => `${name}.at = getelementptr i64, i64* %frame, i64 ${k}\n${name} = load i64, i64* ${name}.at`).join('\n')}
      %thread32 = trunc i64 %thread to i32\n`;
  /** @type {Record<string, string>} */
  const registers = {
    tid: 'urem i32 %thread32, 256',
    ctaid: 'udiv i32 %thread32, 256',
    nctaid: 'trunc i64 %blocks to i32',
  };
  const text = ir
    .replace(header, () => entry)
    .replace(/call i32 @llvm\.nvvm\.read\.ptx\.sreg\.(\w+)\.x\(\)/g, (_, name) => registers[name])
    .replace(/^(declare i32 @llvm\.nvvm|!nvvm).*$/gm, '')
    .replace(/= !\{void .*/g, '= !{}');
  return { text, parameters: names.length };
}

/** @type {(ir: string, target: Target, passes: string) => [string, Target, string]} */
function withHostCode(ir, target, passes) {
  if (!target.triple.startsWith('nvptx')) return [ir, target, passes];
  const { text, parameters } = forThisCpu(ir);
  const code = compile(text, native.host(), '');
  const answer = new Float64Array(1);
  native.launch(code, answer, -1, 0, 1, 1, false);
  kept.push(code);
  const address = new BigInt64Array(answer.buffer)[0];
  const marks = `@fake_address = addrspace(1) global i64 ${address}\n@fake_parameters = addrspace(1) global i32 ${parameters}`;
  return [`${ir}\n${marks}`, target, passes];
}

Object.assign(native, {
  compile: /** @type {typeof compile} */ ((...given) => compile(...withHostCode(...given))),
  Task: function () {
    const task = new Task();
    const own = task.compile.bind(task);
    return Object.defineProperty(task, 'compile', {
      value: /** @type {typeof own} */ ((...given) => own(...withHostCode(...given))),
    });
  },
});
