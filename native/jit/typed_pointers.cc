#include "jit/typed_pointers.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <sstream>
#include <string_view>
#include <vector>

namespace abreast {
namespace {

using std::string;
using Operands = std::vector<string>;
constexpr size_t npos = string::npos;

bool startsWith(std::string_view text, std::string_view prefix) { return text.substr(0, prefix.size()) == prefix; }

bool isWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || std::string_view("%@!#$._-").find(c) != npos;
}

string trim(const string& text) {
  const size_t first = text.find_first_not_of(" \t\r");
  return first == npos ? "" : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

// The end of the word, quoted string or single character at `at`.
size_t tokenEnd(const string& text, size_t at) {
  if (text[at] == '"') return std::min(text.find('"', at + 1), text.size() - 1) + 1;
  if (!isWordCharacter(text[at])) return at + 1;
  while (at < text.size() && isWordCharacter(text[at])) at++;
  return at;
}

// The first `stop` that is outside every bracket opened since `at`, or the end of the text.
size_t findOutsideBrackets(const string& text, char stop, size_t at = 0) {
  for (int depth = 0; at < text.size(); at = tokenEnd(text, at)) {
    const char c = text[at];
    if (c == stop && depth == 0) return at;
    if (c == '(' || c == '[' || c == '{' || c == '<') depth++;
    if (c == ')' || c == ']' || c == '}' || c == '>') depth--;
  }
  return text.size();
}

Operands splitOperands(const string& text) {
  Operands operands;
  for (size_t at = 0; at < text.size();) {
    const size_t comma = findOutsideBrackets(text, ',', at);
    operands.push_back(trim(text.substr(at, comma - at)));
    at = comma + 1;
  }
  return operands;
}

string join(const Operands& operands) {
  string text;
  for (const string& operand : operands) text += (text.empty() ? "" : ", ") + operand;
  return text;
}

// An operand reads "type attributes... value".
string typeOf(const string& operand) { return operand.substr(0, findOutsideBrackets(operand, ' ')); }

// Removes the first word of `text`, and returns it.
string takeWord(string& text) {
  string word = typeOf(text);
  text = trim(text.substr(word.size()));
  return word;
}

string lastWord(string text) {
  string word;
  while (!text.empty()) word = takeWord(text);
  return word;
}

// What lies between the outer brackets.
string inside(const string& type) { return type.size() < 2 ? "" : trim(type.substr(1, type.size() - 2)); }

// Of "<N x T>" or "[N x T]".
string elementOf(const string& type) {
  const size_t times = type.find(" x ");
  return times == npos ? type : inside(type.substr(times + 2));
}

// From "i8*" to "T*", and from "<N x i8*>" to "<N x T*>".
string pointingTo(string pointerType, const string& pointee) {
  const size_t at = pointerType.find("i8");
  return at == npos ? pointerType : pointerType.replace(at, 2, pointee);
}

// A call, or the header of a function: "head callee(arguments) tail". The head ends with the result type.
struct Call {
  string head, callee;
  Operands arguments;
  string tail;

  string functionType() const {
    Operands types;
    for (const string& argument : arguments) types.push_back(typeOf(argument));
    return lastWord(head) + "(" + join(types) + ")";
  }
};

Call parseCall(string text) {
  Call call;
  while (!text.empty() && text[0] != '@' && text[0] != '%') call.head += takeWord(text) + " ";
  const size_t open = text.find('(');
  const size_t close = open == npos ? text.size() : findOutsideBrackets(text, ')', open + 1);
  if (close == text.size()) return {};
  call.callee = text.substr(0, open);
  call.arguments = splitOperands(text.substr(open + 1, close - open - 1));
  call.tail = text.substr(close + 1);
  return call;
}

class Rewriter {
 public:
  // Globals, functions and named types may be used above their definitions, so every line comes here first.
  void learn(const string& line) {
    string rest = respell(line);
    const string name = takeWord(rest);
    if (name == "define" || name == "declare") return learnFunction(parseCall(rest));
    if (takeWord(rest) != "=") return;
    if (startsWith(name, "%") && takeWord(rest) == "type") namedTypes_[name] = rest;
    if (!startsWith(name, "@")) return;
    string space;
    for (string word; !rest.empty() && word != "global" && word != "constant";) {
      word = takeWord(rest);
      if (startsWith(word, "addrspace(")) space = "\t" + word;
    }
    learnGlobal(name, typeOf(rest.substr(0, findOutsideBrackets(rest, ','))), space);
  }

  string rewrite(const string& line) {
    string rest = respell(line);
    casts_.clear();
    string word = takeWord(rest);
    string label, result;
    if (!word.empty() && word.back() == ':') {
      label = word + " ";
      word = takeWord(rest);
    }
    if (startsWith(word, "%") && startsWith(rest, "= ")) {
      takeWord(rest);
      result = word + " = ";
      word = takeWord(rest);
    }
    string opcode = word + " ";
    while (isModifier(typeOf(rest))) opcode += takeWord(rest) + " ";
    const string instruction = rewriteInstruction(result, opcode, rest);
    return label + casts_ + instruction;
  }

 private:
  void learnFunction(const Call& call) { learnGlobal(call.callee, call.functionType(), ""); }

  void learnGlobal(const string& name, const string& type, const string& space) {
    globals_[name] = "bitcast(" + type + space + "* " + name + " to i8" + space + "*)";
  }

  static bool isModifier(const string& word) {
    return word == "volatile" || word == "atomic" || word == "inbounds" || word == "weak";
  }

  // Drops the comment, and replaces `ptr` and the addresses of globals. A tab stands for a space within a type, so that
  // a type is one word.
  string respell(const string& line) const {
    string text;
    for (size_t at = 0, end; at < line.size() && line[at] != ';'; at = end) {
      end = tokenEnd(line, at);
      const string token = line.substr(at, end - at);
      if (token == "ptr" && line.compare(end, 11, " addrspace(") == 0) {
        const size_t close = std::min(line.find(')', end), line.size() - 1) + 1;
        text += "i8\t" + line.substr(end + 1, close - end - 1) + "*";
        end = close;
      } else if (token == "ptr" && line[end] != ':') {
        text += "i8*";
      } else if (token[0] == '@' && at > 0 && line[end] != '(' && globals_.count(token)) {
        text += globals_.at(token);
      } else if (token == "=") {
        text += " = ";
      } else {
        text += token == "\t" ? " " : token;
      }
    }
    return trim(text);
  }

  string rewriteInstruction(const string& result, const string& opcode, const string& rest) {
    const string name = typeOf(opcode);
    if (name == "call" || name == "tail" || name == "declare") return result + opcode + rewriteCall(rest, name);
    Operands operands = splitOperands(rest);
    if (name == "alloca" && !operands.empty()) return castBack(result, opcode + rest, "i8*", operands[0]);
    if (operands.size() < 2) return result + opcode + rest;

    if (name == "load") {
      operands[1] = cast(operands[1], operands[0]);
    } else if (name == "store") {
      operands[1] = cast(operands[1], typeOf(operands[0]));
    } else if (name == "cmpxchg") {
      operands[0] = cast(operands[0], typeOf(operands[1]));
    } else if (name == "atomicrmw") {
      const string operation = takeWord(operands[0]);
      operands[0] = operation + " " + cast(operands[0], typeOf(operands[1]));
    } else if (name == "getelementptr") {
      return rewriteElementPointer(result, opcode, operands);
    } else {
      return result + opcode + rest;
    }
    return result + opcode + join(operands);
  }

  string rewriteElementPointer(const string& result, const string& opcode, Operands operands) {
    string pointerType = typeOf(operands[1]);
    string pointee = operands[0];
    for (size_t i = 2; i < operands.size() && !startsWith(operands[i], "!"); i++) {
      if (i > 2) pointee = memberOf(pointee, operands[i]);
      // One vector index makes the result a vector of pointers.
      if (startsWith(operands[i], "<") && !startsWith(pointerType, "<")) {
        pointerType = operands[i].substr(0, operands[i].find(" x ")) + " x " + pointerType + ">";
      }
    }
    operands[1] = cast(operands[1], operands[0]);
    return castBack(result, opcode + join(operands), pointerType, pointee);
  }

  string memberOf(string type, const string& index) const {
    if (namedTypes_.count(type)) type = namedTypes_.at(type);
    if (startsWith(type, "<{")) type = inside(type);
    if (!startsWith(type, "{")) return elementOf(type);
    const Operands fields = splitOperands(inside(type));
    const size_t field = std::strtoul(lastWord(index).c_str(), nullptr, 10);
    return field < fields.size() ? fields[field] : type;
  }

  // Masked memory intrinsics and indirect calls need typed pointers. LLVM corrects the intrinsics' names by itself.
  string rewriteCall(const string& text, const string& opcode) {
    Call call = parseCall(text);
    const string callee = call.callee;
    Operands& arguments = call.arguments;
    if (startsWith(callee, "@llvm.masked.") && arguments.size() >= 3) {
      const bool reads = callee.find("load") != npos || callee.find("gather") != npos;
      const bool whole = startsWith(callee, "@llvm.masked.load") || startsWith(callee, "@llvm.masked.store");
      const string data = typeOf(reads ? arguments.back() : arguments[0]);
      const string pointee = whole ? data : elementOf(data);
      string& pointer = arguments[reads ? 0 : 1];
      const string type = typeOf(pointer);
      pointer = opcode == "declare" ? pointingTo(type, pointee) : cast(type + " " + valueOf(pointer), pointee);
    } else if (startsWith(callee, "%") && callee.find(' ') == npos) {
      call.callee = lastWord(cast("i8* " + callee, call.functionType()));
    } else {
      return text;
    }
    return call.head + call.callee + "(" + join(arguments) + ")" + call.tail;
  }

  // Of a call's argument, without its attributes.
  static string valueOf(const string& argument) {
    const size_t constant = argument.find(" inttoptr");
    return constant == npos ? lastWord(argument) : argument.substr(constant + 1);
  }

  // Casts `operand` ahead of the instruction, and returns the operand to use in its place.
  string cast(string operand, const string& pointee) {
    const string type = takeWord(operand);
    string value = takeWord(operand);
    if (startsWith(operand, "(")) value += takeWord(operand);
    const string name = freshName();
    const string typed = pointingTo(type, pointee);
    casts_ += name + " = bitcast " + type + " " + value + " to " + typed + " ";
    // What is left is the ordering of an atomic access.
    return trim(typed + " " + name + " " + operand);
  }

  // For an instruction that yields a pointer to `pointee`, where its users expect `pointerType`.
  string castBack(const string& result, const string& instruction, const string& pointerType, const string& pointee) {
    const string name = freshName();
    return name + " = " + instruction + " " + result + "bitcast " + pointingTo(pointerType, pointee) + " " + name +
           " to " + pointerType;
  }

  string freshName() { return "%typed$" + std::to_string(names_++); }

  std::map<string, string> globals_;
  std::map<string, string> namedTypes_;
  string casts_;
  int names_ = 0;
};

}  // namespace

string withTypedPointers(const string& ir) {
  std::vector<string> lines;
  std::istringstream stream(ir);
  for (string line; std::getline(stream, line);) lines.push_back(trim(line));

  Rewriter rewriter;
  for (const string& line : lines) rewriter.learn(line);
  string typed;
  for (const string& line : lines) typed += rewriter.rewrite(line) + "\n";
  return typed;
}

}  // namespace abreast
