import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser"
import { oneLine } from "../text/clip.ts"

export interface Problem {
  line: number
  message: string
}

export interface Document {
  /** Undefined when the text holds no value. */
  root: Node | undefined
  problems: Problem[]
  lineOf(node: Node): number
  sourceOf(node: Node): string
  /** Whether a syntax error, already among the problems, makes this value untrustworthy. */
  isDamaged(node: Node): boolean
}

interface Flaw {
  code: ReturnType<typeof printParseErrorCode>
  offset: number
  end: number
}

const FIXES: Partial<Record<Flaw["code"], string>> = {
  InvalidSymbol: "Put text in straight double quotes, write true and false in lower case, and start comments with //.",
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
const BARE_KEY = /^['‘“]?([\w$.-]+)['’”]?$/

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

function parse(text: string): { root: Node | undefined; flaws: Flaw[] } {
  const errors: ParseError[] = []
  try {
    const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
    const flaws = errors.map(({ error, offset, length }) => ({
      code: printParseErrorCode(error),
      offset,
      end: offset + length,
    }))
    return { root, flaws }
  } catch (cause) {
    throw cause instanceof RangeError ? new Error("it is nested too deeply") : cause
  }
}

/** The parser skips a key without double quotes and then reads that group's members as its parent's. */
function quoteBareKeys(source: string): { text: string; problems: Problem[] } {
  const lineAt = lineFinder(source)
  const problems: Problem[] = []
  let text = ""
  let from = 0
  for (const { code, offset, end } of parse(source).flaws) {
    const key = code === "InvalidSymbol" && source[end] === ":" && BARE_KEY.exec(source.slice(offset, end))?.[1]
    if (!key) continue
    text += `${source.slice(from, offset)}"${key}"`
    from = end
    problems.push({ line: lineAt(offset), message: `Write the key "${oneLine(key, 40)}" in straight double quotes.` })
  }
  return { text: text + source.slice(from), problems }
}

function explain(text: string, { code, offset, end }: Flaw): string {
  const where = end > offset ? oneLine(text.slice(offset, end), 40) : "the end of the file"
  if (where.startsWith("```")) return "Remove the ``` lines, which came along when this was pasted."
  const fix = continuesNumber(text, offset) ? NUMBER_FIX : (FIXES[code] ?? NUMBER_FIX)
  return `Syntax error at ${where}. ${fix}`
}

export function parseDocument(source: string): Document {
  const { text, problems } = quoteBareKeys(source)
  const { root, flaws } = parse(text)
  const lineAt = lineFinder(text)
  // The parser follows a mistake with echoes, on the rest of its line and at the next token.
  const isEcho = ({ offset }: Flaw, previous?: Flaw): boolean =>
    previous !== undefined && (lineAt(previous.offset) === lineAt(offset) || !text.slice(previous.end, offset).trim())
  const mistakes = flaws.filter((flaw, index) => !isEcho(flaw, flaws[index - 1]))
  const badTokens = new Set(flaws.filter(({ code }) => code !== "CommaExpected").map(({ offset }) => offset))
  const cuts = new Set(flaws.map(({ offset }) => offset).filter((offset) => continuesNumber(text, offset)))
  return {
    root,
    problems: problems.concat(mistakes.map((flaw) => ({ line: lineAt(flaw.offset), message: explain(text, flaw) }))),
    lineOf: (node) => lineAt(node.offset),
    sourceOf: (node) => oneLine(text.slice(node.offset, node.offset + node.length), 40),
    isDamaged: ({ offset, length, children }) =>
      !children && (badTokens.has(offset) || cuts.has(offset + length) || cuts.has(offset + length + 1)),
  }
}
