import { expect, test } from "vitest"
import { latestRefusal, read } from "../../lib/hosts/opencode1/read.ts"
import { mediaShown } from "../../lib/pipeline/view.ts"
import { learnFromRefusal } from "../../lib/session/refusal.ts"
import { setUp } from "../support/memory/setup.js"
import { times } from "../support/script.js"

const image = (n: number) => ({ mime: "image/png", url: `data:image/png;base64,${n}` })
const pdf = (pages: number) => ({
  mime: "application/pdf",
  url: `data:application/pdf;base64,${btoa("<</Type /Page>>".repeat(pages))}`,
})
const looking = (file) => ({ tool: "read", args: { filePath: `/${file.url.slice(-8)}` }, attachments: [file] })
const sent = async (session) => (await session.request()).view.flatMap(mediaShown).map(({ url }) => url)

/** A session that has read these files, a step each. */
async function withFiles(files) {
  const { session } = setUp({ window: 1_000_000, dcp: { compress: { minContextLimit: "100%" } } })
  await session.say("look", ...files.map(looking))
  return session
}

function refuse(session, message?: string) {
  if (message) session.add("assistant", [], { error: { name: "APIError", data: { message } } })
  const { conversation } = read(session.list(), {})
  return learnFromRefusal(session.world.runtime, session.state, conversation, latestRefusal(session.list()))
}

test.each([
  ["Too many images in request: 24 > 20", 20],
  ["request contains 24 images, exceeding the maximum of 16 allowed per request", 16],
  ["At most 5 image(s) may be provided in one request.", 5],
  ["Too many images in request: 24 images provided, but the model supports a maximum of 10 images.", 10],
  ["Image count 24 exceeds limit 4 per request.", 4],
  ["500 too many images in the message, max allowed is 16", 16],
  ["Failed after max 3 attempts, status code: 400, message: Too many images in request. Max is 10.", 10],
  ["Too much media: 0 document pages + 24 images > 20", 20],
  ['{"message":"too many images and documents: 24 + 0 \\u003e 20"}', 20],
  ["image dimensions exceed max allowed size for many-image requests: 2000 pixels", 20],
  ["too many images: maximum allowed for model gemini-3.1-pro-preview is 10, got 24", 10],
  ["too many images: the limit for gpt-5 is 4, got 24", 4],
  ["The model returned the following errors: Too many input images: 24, max allowed: 3", 3],
  ["too many images", 12],
  ["image exceeds 5 MB maximum: 5316852 bytes > 5242880 bytes", undefined],
  ["prompt is too long: 24 tokens > 20 maximum", undefined],
  ["Rate limit reached for input-images per min: Limit 20", undefined],
])("of 24 images, %j leaves a cap of %s", async (message, most) => {
  const session = await withFiles(times(24, image))
  expect(await refuse(session, message)).toBe(most !== undefined)
  expect(session.ledger.imageCaps.get("mock/m")?.most).toBe(most)
  const kept = most === undefined ? 24 : Math.floor(most / 2)
  expect(await sent(session)).toEqual(times(24, (n) => image(n).url).slice(-kept))
})

test("a document stays under a cap on images, and goes under one that counts its pages", async () => {
  const files = [pdf(8), ...times(4, image)]
  const [images, pages] = [await withFiles(files), await withFiles(files)]
  await refuse(images, "At most 2 image(s) may be provided in one request.")
  await refuse(pages, "Too much media: 8 document pages + 4 images > 10")
  expect(await sent(images)).toEqual([pdf(8).url, image(3).url])
  expect(await sent(pages)).toEqual(times(4, (n) => image(n).url))
})

test.each([
  ["messages.0.content.1.pdf.source.base64.data: A maximum of 100 PDF pages may be provided.", [20, 10]],
  ["The document contains 160 pages which exceeds the supported page limit of 150.", [20, 10]],
  ["You can't include more than 4 documents in a request.", [20, 10]],
  ["Too many documents: 5, max allowed: 2", [10]],
])("of five documents, %j leaves those of %j pages, and the images", async (message, left) => {
  const session = await withFiles([image(0), ...[22, 58, 50, 20, 10].map(pdf)])
  expect(await refuse(session, message)).toBe(true)
  expect(await sent(session)).toEqual([image(0), ...left.map(pdf)].map(({ url }) => url))
})

test("a refusal teaches once, and only of its own model", async () => {
  const session = await withFiles(times(8, image))
  await refuse(session, "too many images")
  session.model = "mock/other"
  expect(await sent(session)).toHaveLength(8)
  session.model = "mock/m"
  expect(await sent(session)).toHaveLength(2)
  expect(await refuse(session)).toBe(false)
  expect(session.ledger.imageCaps.get("mock/m").most).toBe(4)
})

test("pinned images stay, and the user is told if they alone are too many", async () => {
  const session = await withFiles(times(3, image))
  for (const ref of ["m0002", "m0003"]) await session.command(`pin ${ref}`)
  await refuse(session, "At most 1 image(s) may be provided in one request.")
  expect(await sent(session)).toEqual([image(0).url, image(1).url])
  expect(session.world.notices.at(-1).text).toContain("pinned or restored messages hold more images than mock/m takes")
  await session.command("unpin m0002")
  expect(await sent(session)).toEqual([image(1).url])
})

test("the list for a compaction keeps to the cap too", async () => {
  const session = await withFiles(times(8, image))
  await refuse(session, "Too many images in request: 8 > 6")
  await session.compact()
  expect(session.ledger.decisions.stubs.size).toBe(5)
})
