import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser"
import { oneLine } from "../text/clip.ts"

export interface Problem {
  line: number
  message: string
}

export interface Document {
  /** Undefined when the text holds no value. */
  root: Node | undefined
  /** At most one for each line: the parser follows a mistake with several echoes. */
  problems: Problem[]
  lineOf(node: Node): number
  sourceOf(node: Node): string
  /** Whether a syntax error, already among the problems, makes this value untrustworthy. */
  isDamaged(node: Node): boolean
}

const FIXES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol:
    "Put keys and text in straight double quotes, write true and false in lower case, and start comments with //.",
  PropertyNameExpected: "Expected a key in double quotes; look for a stray comma.",
  ValueExpected: "A value is missing.",
  ColonExpected: "Add a colon after the key.",
  CommaExpected: "Add a comma before it.",
  CloseBraceExpected: "Add the missing }.",
  CloseBracketExpected: "Add the missing ].",
  EndOfFileExpected: "The settings end before this; look for an extra } above, or a missing { at the start.",
  UnexpectedEndOfComment: "Close the comment with */.",
  UnexpectedEndOfString: "Add the closing quote.",
  InvalidCharacter: "Remove the tab or control character from the string.",
  InvalidUnicode: "Write each backslash twice, or use /.",
  InvalidEscapeCharacter: "Write each backslash twice, or use /.",
}
const NUMBER_FIX = 'Write a number as plain digits, like 100000, and a percentage in quotes, like "80%".'

/** The parser reads 80%, 100k and 100,000 as 80 and 100, and only then complains. */
const continuesNumber = (text: string, offset: number): boolean =>
  /\d[,' ]?$/.test(text.slice(Math.max(0, offset - 2), offset)) && /[\w%.']/.test(text.charAt(offset))

function lineFinder(text: string): (offset: number) => number {
  const lines = new Uint32Array(text.length + 1)
  for (let offset = 0, line = 1; offset <= text.length; offset++) {
    lines[offset] = line
    if (text[offset] === "\n") line++
  }
  return (offset) => lines[offset] ?? 1
}

function parse(text: string): { root: Node | undefined; errors: ParseError[] } {
  const errors: ParseError[] = []
  try {
    return { root: parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true }), errors }
  } catch (cause) {
    throw cause instanceof RangeError ? new Error("it is nested too deeply") : cause
  }
}

export function parseDocument(text: string): Document {
  const { root, errors } = parse(text)
  const lineAt = lineFinder(text)
  const problems = new Map<number, Problem>()
  for (const { error, offset, length } of errors) {
    const line = lineAt(offset)
    if (problems.has(line)) continue
    const where = length ? oneLine(text.slice(offset, offset + length), 40) : "the end of the file"
    const fix = continuesNumber(text, offset) ? NUMBER_FIX : (FIXES[printParseErrorCode(error)] ?? NUMBER_FIX)
    problems.set(line, { line, message: `Syntax error at ${where}. ${fix}` })
  }
  const flawed = new Set(
    errors.filter(({ error }) => printParseErrorCode(error) !== "CommaExpected").map(({ offset }) => offset),
  )
  const cutNumbers = new Set(errors.map(({ offset }) => offset).filter((offset) => continuesNumber(text, offset)))
  return {
    root,
    problems: [...problems.values()],
    lineOf: (node) => lineAt(node.offset),
    sourceOf: (node) => oneLine(text.slice(node.offset, node.offset + node.length), 40),
    isDamaged: ({ offset, length, children }) =>
      !children && (flawed.has(offset) || cutNumbers.has(offset + length) || cutNumbers.has(offset + length + 1)),
  }
}
