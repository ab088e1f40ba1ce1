// Tells a summary from a refusal or from chatter, in any language, by the shape that was asked for. A bad summary would
// replace a good one, which does more harm than a failed call.
import type { SummarizerInput } from "../prompts.ts"

/** A Markdown heading, or a line in bold, with something under it. */
const HEADING = /^(?:#{1,4} +(\S.*)|\*\*(\S.*)\*\*:?)(?=\s*\n\s*\S)/gm

const headingsIn = (text: string): string[] =>
  [...text.matchAll(HEADING)].map(([, plain, bold = ""]) => (plain ?? bold).trim())

/** `instructions` are those that the model was given, which may be the user's own. */
export function isSummary(
  reply: string,
  { previous }: Pick<SummarizerInput, "previous">,
  instructions: string,
): boolean {
  const [first, second] = headingsIn(reply)
  // One line may come first, such as a code fence or "Here is the summary:".
  const opening = reply.split(/\n+/, 2)
  if (first === undefined || !opening.some((line) => line.includes(first))) return false
  // One section under a heading of its own making is too little to replace several.
  const known = headingsIn(previous)
  return second !== undefined || known.length < 2 || known.includes(first) || instructions.includes(first)
}
