import { expect, test } from "vitest"
import { pixelsOf } from "../../lib/cost/media-sizes.ts"
import { unknownModel } from "../../lib/cost/model.ts"
import { setUp } from "../support/memory/setup.js"
import { noisePng } from "../support/real/png.js"

const file = (mime: string, bytes: Buffer) => ({ mime, url: `data:${mime};base64,${bytes.toString("base64")}` })

function png(width: number, height: number) {
  const bytes = noisePng(1)
  bytes.writeUInt32BE(width, 16)
  bytes.writeUInt32BE(height, 20)
  return file("image/png", bytes)
}

/** A JFIF segment, and then a progressive frame of 1920 by 1080. */
const JPEG = Buffer.from("ffd8ffe000104a46494600010100000100010000ffc20011080438078003012200021101031101", "hex")
const PDF = file("application/pdf", Buffer.from("<</Type /Page>>".repeat(10)))

const MODELS = ["a/claude-opus-4-7", "a/claude-sonnet-4-5", "g/gemini-3-pro", "g/gemini-2.5-pro", "mock/m"]

test.each([
  ["a 1080p screenshot", png(1920, 1080), [2691, 1568, 1120, 2048, 1500]],
  ["a 1080p photograph", file("image/jpeg", JPEG), [2691, 1568, 1120, 2048, 1500]],
  ["a 4K screenshot", png(3840, 2160), [4784, 1568, 1120, 2048, 1500]],
  ["an icon", png(64, 64), [9, 9, 1120, 2048, 1500]],
  ["a GIF of 64 by 64", file("image/gif", Buffer.from("47494638396140004000000000", "hex")), [9, 9, 1120, 2048, 1500]],
  ["an image of unknown size", file("image/webp", Buffer.alloc(40)), [4784, 1568, 1120, 2048, 1500]],
  ["a PDF of ten pages", PDF, [22_500, 22_500, 5600, 2580, 22_500]],
])("%s, attached or read, is sized for each model that the session switches to", async (_, media, expected) => {
  const models = MODELS.map((name) => ({ ...unknownModel(name), window: 1e6, compactsAt: 1e6 }))
  const { world } = setUp({ models, dcp: { compress: { minContextLimit: "100%" } } })
  const [plain, session] = [world.session(), world.session()]
  plain.user("look")
  session.user("look", { type: "file", ...media })
  await plain.step({ tool: "read", args: { filePath: "/a" } })
  await session.step({ tool: "read", args: { filePath: "/a" }, attachments: [media] })
  await plain.request()
  const sizes = []
  for (const name of MODELS) {
    session.model = name
    await session.request()
    sizes.push((session.ledger.requests.at(-1).view - plain.ledger.requests.at(-1).view) / 2)
  }
  expect(sizes).toEqual(expected)
})

test("a header that is cut short gives no size, wherever the cut", () => {
  const sizes = [...JPEG.keys()].map((length) => pixelsOf(file("image/jpeg", JPEG.subarray(0, length)).url)?.width)
  expect(new Set(sizes)).toEqual(new Set([undefined, 1920]))
})
