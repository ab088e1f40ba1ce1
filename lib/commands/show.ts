import { parseRef } from "../conversation/refs.ts"
import type { Block } from "../ledger/ledger.ts"
import { findOriginal, plainText } from "../recall/originals.ts"
import { pageAt, paginate } from "../text/pages.ts"
import { blockNamed } from "./blocks.ts"
import type { CommandContext, Handler } from "./command.ts"
import { isOtherRef, otherText } from "./other-sessions.ts"

const blockText = ({ summary, notes = [] }: Block): string =>
  [...notes.map((note) => `Your note: ${note}`), summary].join("\n\n")

/** A block's summary, or a message's original. */
export async function textFor(context: CommandContext, name: string): Promise<string> {
  if (isOtherRef(name)) return otherText(context, name)
  return parseRef(name, "block")?.kind === "block"
    ? blockText(blockNamed(context, name))
    : plainText([findOriginal(name, context.history, context.session.ledger)])
}

export const show: Handler = async (context, argument) => {
  const [name = "", page = "1"] = argument.split(/\s+/)
  if (!name) throw new Error("Give a ref, as in /dcp show b3 or /dcp show m0042.")
  const pages = paginate(await textFor(context, name))
  const body = pageAt(pages, Number(page), name)
  return pages.length > 1 ? `${body}\n(page ${page} of ${pages.length}: /dcp show ${name} <page>)` : body
}
