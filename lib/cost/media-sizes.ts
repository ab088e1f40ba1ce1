// A message is read before its request's model is known, so its media are sized again for that model.

import { imageDimensionsFromData } from "image-dimensions"
import type { Call } from "../conversation/call.ts"
import { isImage, isPDF, type Media, mediaTokens, pdfPages } from "../conversation/media.ts"
import { type Conversation, createMessage, type Message } from "../conversation/message.ts"
import { memoize } from "../text/memo.ts"
import type { MediaTokens } from "./families.ts"
import type { Model } from "./model.ts"

/** Stands for a family whose sizes are not known. */
const UNKNOWN: Partial<MediaTokens> = {}

/** Whatever needs no change stays the same object, and the same message always gives the same copy. */
export const withMediaSizes = (conversation: Conversation, model: Model): Conversation =>
  resizerFor(model.mediaTokens ?? UNKNOWN)(conversation)

const hasMedia = ({ media, calls }: Message): boolean => media.length > 0 || calls.some((call) => call.media.length > 0)

const resizerFor = memoize((sizes: Partial<MediaTokens>) => {
  const resize = memoize((message: Message): Message => {
    const media = sized(message.media, sizes)
    const calls = message.calls.map((call) => withMedia(call, sized(call.media, sizes)))
    const isSame = media === message.media && calls.every((call, index) => call === message.calls[index])
    return isSame ? message : createMessage({ ...message, media, calls }, message.key)
  })
  const isRight = (message: Message): boolean => !hasMedia(message) || resize(message) === message
  return memoize((all: Conversation) =>
    all.every(isRight) ? all : all.map((one) => (isRight(one) ? one : resize(one))),
  )
})

function sized(media: Media[], sizes: Partial<MediaTokens>): Media[] {
  const files = media.map((file) => ({ ...file, tokens: tokensOf(file, sizes) }))
  return files.every(({ tokens }, index) => tokens === media[index]?.tokens) ? media : files
}

const withMedia = (call: Call, media: Media[]): Call =>
  media === call.media
    ? call
    : { ...call, media, outputTokens: call.outputTokens - mediaTokens(call.media) + mediaTokens(media) }

function tokensOf(file: Media, { image, patch, pdfPage }: Partial<MediaTokens>): number | undefined {
  if (isPDF(file)) return pdfPage && pdfPages(file.url) * pdfPage
  if (!isImage(file) || !image) return undefined
  const pixels = patch && pixelsOf(file.url)
  return pixels ? Math.min(image, Math.ceil(pixels.width / patch) * Math.ceil(pixels.height / patch)) : image
}

/** A JPEG's size comes after its metadata, which is seldom longer than this. In characters of base64. */
const HEAD_LENGTH = 200_000

/** Undefined for a format that is not known, and for a header that is damaged. */
export function pixelsOf(url: string): { width: number; height: number } | undefined {
  const start = url.indexOf(",") + 1
  const pixels = imageDimensionsFromData(Buffer.from(url.slice(start, start + HEAD_LENGTH), "base64"))
  return pixels?.width && pixels.height ? pixels : undefined
}
