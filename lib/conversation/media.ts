// What an image or a document weighs in a request.

import { createHash } from "node:crypto"
import { inflateSync } from "node:zlib"
import { type EstimatedTokens, sum } from "./tokens.ts"

export interface Media {
  mime: string
  url: string
  /** Set once it has been sized for a model whose family is known: see cost/media-sizes.ts. */
  tokens?: EstimatedTokens
}

/** Providers bill an image by its pixels; this is about a full-size screenshot. */
const IMAGE_TOKENS = 1500
/** A page goes as its text and as a picture, for 1,500 to 3,000 tokens. */
const PAGE_TOKENS = 2250
/** For a PDF whose pages cannot be counted, such as an encrypted one. */
const BYTES_PER_PAGE = 50_000
const LARGEST_STREAM = 8 * 2 ** 20
const REMEMBERED_PDFS = 200

export const isImage = ({ mime }: Media): boolean => mime.startsWith("image/")

export const isPDF = ({ mime }: Media): boolean => mime === "application/pdf"

export const mediaTokens = (media: readonly Media[]): EstimatedTokens =>
  sum(media, (file) => file.tokens ?? (isPDF(file) ? pdfPages(file.url) * PAGE_TOKENS : IMAGE_TOKENS))

/** Media travel inside the request, as the base64 that their URLs hold. */
export const mediaBytes = (media: readonly Media[]): number => sum(media, ({ url }) => url.length)

/** The host hands over every attachment anew with each request, and decoding one takes long. */
const knownPages = new Map<string, number>()

export function pdfPages(url: string): number {
  const fingerprint = createHash("sha1")
    .update(`${url.length}${url.slice(0, 4096)}${url.slice(-4096)}`)
    .digest("hex")
  const pages = knownPages.get(fingerprint) ?? countPages(Buffer.from(url.slice(url.indexOf(",") + 1), "base64"))
  if (knownPages.size >= REMEMBERED_PDFS) knownPages.clear()
  knownPages.set(fingerprint, pages)
  return pages
}

/** Each page is an object of its own, in the file itself or in one of its compressed object streams. */
function countPages(pdf: Buffer): number {
  const text = pdf.toString("latin1")
  const streams = [...text.matchAll(/\/ObjStm\b[\s\S]{0,500}?stream\r?\n/g)].map(({ 0: head, index }) => {
    try {
      return inflateSync(pdf.subarray(index + head.length), { maxOutputLength: LARGEST_STREAM }).toString("latin1")
    } catch {
      return ""
    }
  })
  const pages = sum([text, ...streams], (part) => part.match(/\/Type\s*\/Page\b/g)?.length ?? 0)
  return pages || Math.max(1, Math.round(pdf.length / BYTES_PER_PAGE))
}
