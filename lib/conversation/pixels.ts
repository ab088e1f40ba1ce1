// The size of a PNG or a JPEG, from its header. Screenshots and photographs are nearly always one of the two.

export interface Pixels {
  width: number
  height: number
}

/** A JPEG's size comes after its metadata, which is seldom longer than this. In characters of base64. */
const HEAD_LENGTH = 200_000
const PNG = "89504e470d0a1a0a"

/** Undefined for any other format, and for a header that is damaged. */
export function pixelsOf(url: string): Pixels | undefined {
  const start = url.indexOf(",") + 1
  const head = Buffer.from(url.slice(start, start + HEAD_LENGTH), "base64")
  if (head.length < 24) return undefined
  const isPNG = head.toString("hex", 0, 8) === PNG
  const pixels = isPNG ? { width: head.readUInt32BE(16), height: head.readUInt32BE(20) } : jpegPixels(head)
  return pixels?.width && pixels.height ? pixels : undefined
}

/** A JPEG is a chain of segments, each with a marker and a length. The "start of frame" segment has the size. */
function jpegPixels(head: Buffer): Pixels | undefined {
  if (head.readUInt16BE(0) !== 0xffd8) return undefined
  for (let at = 2; at + 9 <= head.length && head[at] === 0xff; at += 2 + head.readUInt16BE(at + 2)) {
    const isFrame = [0xc0, 0xc1, 0xc2].includes(head.readUInt8(at + 1))
    if (isFrame) return { height: head.readUInt16BE(at + 5), width: head.readUInt16BE(at + 7) }
  }
  return undefined
}
