import { randomBytes } from "node:crypto"
import { deflateSync, gzipSync } from "node:zlib"

/** Gzip ends with the CRC of its input, and early Node 20 has no other way to get one. */
const crc = (bytes) => Buffer.from(gzipSync(bytes, { level: 0 }).subarray(-8, -4)).reverse()

function uint32(value) {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32BE(value)
  return bytes
}

function chunk(type, data) {
  const typed = Buffer.concat([Buffer.from(type), data])
  return Buffer.concat([uint32(data.length), typed, crc(typed)])
}

/** A square PNG of noise, of about 3 × side² bytes. */
export function noisePng(side) {
  const header = Buffer.concat([uint32(side), uint32(side), Buffer.from([8, 2, 0, 0, 0])])
  const rows = Array.from({ length: side }, () => Buffer.concat([Buffer.alloc(1), randomBytes(side * 3)]))
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", header),
    chunk("IDAT", deflateSync(Buffer.concat(rows), { level: 1 })),
    chunk("IEND", Buffer.alloc(0)),
  ])
}
