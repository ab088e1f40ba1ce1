// A provider's caps on the images, documents and pages in a request. No catalogue lists them, so each is learned from a
// refusal.

import { isImage, isPDF, type Media, pdfPages } from "../../conversation/media.ts"
import { sum } from "../../conversation/tokens.ts"
import type { ImageCap } from "../../ledger/entries.ts"
import { capKey } from "../../ledger/ledger.ts"
import { mediaShown, type View } from "../../pipeline/view.ts"
import { plural } from "../../text/format.ts"
import type { Snapshot } from "../snapshot.ts"
import { MEDIA_CAP_AIM } from "../tuning.ts"

type Cap = Omit<ImageCap, "time">

const THINGS = String.raw`(?:(?:input|total|PDF|document) )?(?:image|media|page|document|PDF)s?\b`
/** How providers and gateways word the refusal. One file that is too large, or of the wrong type, is another matter. */
const TOO_MANY = new RegExp(
  [
    String.raw`(?:too many|too much|(?:number|count) of|(?:max|maximum|limit|at most|more than|up to)(?: of)? \d+) ${THINGS}`,
    String.raw`\b\d+ ${THINGS},? (?:which )?(?:exceed|is more than)`,
    `${THINGS} (?:count|limit)`,
  ].join("|"),
  "i",
)
/** One that stands alone, and is no part of a name such as "gemini-3.1-pro". */
const NUMBER = /(?<![\w.-])\d+(?:,\d{3})*(?![\w-]|\.\d)/g
/** Claude takes only smaller images in a request that has more than 20, and its refusal does not give that number. */
const MANY_IMAGES = { refusal: /many-image request/i, most: 20 }

export function countFor({ of, countsPages }: Omit<Cap, "most">, media: readonly Media[]): number {
  const documents = media.filter(isPDF)
  if (of === "documents") return documents.length
  const pages = of === "pages" || countsPages ? sum(documents, ({ url }) => pdfPages(url)) : 0
  return pages + (of ? 0 : media.filter(isImage).length)
}

export const describeCap = ({ most, of }: Cap): string => plural(most, of?.slice(0, -1) ?? "image")

export const capsOf = ({ ledger, model }: Snapshot): Cap[] =>
  ([undefined, "documents", "pages"] as const).flatMap((of) => ledger.imageCaps.get(capKey(model.name, of)) ?? [])

export const refusesMedia = (error: string): boolean => TOO_MANY.test(error) || MANY_IMAGES.refusal.test(error)

/** The cap that such a refusal of this view shows. The view is always over it, so the next request differs. */
export function capShownBy(error: string, view: View): Cap | undefined {
  const media = view.flatMap(mediaShown)
  // A gateway may put words and numbers of its own around the provider's sentence.
  const [sentence = ""] = error.slice(Math.max(0, error.search(TOO_MANY))).split(/["\n]/, 1)
  const subject = TOO_MANY.exec(error)?.[0] ?? "image"
  const of = /image|media/i.test(subject) ? undefined : /page/i.test(subject) ? "pages" : "documents"
  const [plain, withPages] = [countFor({ of, countsPages: false }, media), countFor({ of, countsPages: true }, media)]

  // The sentence gives the cap, and perhaps what was sent, in any order. Only the cap is less than we sent in all.
  const stated = MANY_IMAGES.refusal.test(error) ? [MANY_IMAGES.most] : numbersIn(sentence)
  const less = stated.filter((number) => number < withPages).sort((a, b) => b - a)
  const most = less.find((number) => number !== plain && number !== withPages - plain) ?? less.find(Boolean)
  // If the images alone are within the cap, the provider must have counted the pages of documents too.
  if (most !== undefined) return { most, countsPages: most >= plain, of }
  // The refusal names no number that explains it, so fewer are tried.
  return plain > 1 ? { most: Math.floor(plain * MEDIA_CAP_AIM), countsPages: false, of } : undefined
}

const numbersIn = (text: string): number[] => (text.match(NUMBER) ?? []).map((one) => Number(one.replaceAll(",", "")))
