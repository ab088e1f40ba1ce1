// Puts the report's page on disk. The only thing that it ever replaces is an earlier report.
import { lstatSync, mkdirSync } from "node:fs"
import { dirname, resolve } from "node:path"
import { MEGABYTE, readText } from "../config/read.ts"
import { writeWhole } from "../ledger/store.ts"
import { errorMessage } from "../text/format.ts"
import { InputError } from "./options.ts"
import { renderPage } from "./page.ts"
import type { Report } from "./report.ts"

/** How every release has begun its page. */
const OUR_HEAD = /^<!doctype html>\n<html lang="en">\n(<meta .*\n)*<title>opencode-dcp report<\/title>\n/
const LARGEST_PAGE = 500 * MEGABYTE

/** Throws unless the page may go there. Asked before a report too, since one can take minutes. */
export function checkPagePath(directory: string, name: string): void {
  const path = resolve(directory, name)
  const obstacle = orRefuse(path, () => obstacleAt(path))
  if (obstacle) throw refusal(path, `${obstacle}. Give --html another name.`)
}

/** Only its owner can read the page, since it quotes commands and paths. Returns what to tell the user. */
export function savePage(report: Report, directory: string, name: string): string {
  const path = resolve(directory, name)
  if (!report.sessions.length) return `No session was replayed, so ${path} was not written.`
  const page = renderPage(report)
  checkPagePath(directory, name)
  orRefuse(path, () => {
    mkdirSync(dirname(path), { recursive: true })
    writeWhole(path, page)
  })
  return `Page: ${path}`
}

function obstacleAt(path: string): string | undefined {
  const found = lstatSync(path, { throwIfNoEntry: false })
  if (!found) return undefined
  if (found.isSymbolicLink()) return "it is a link"
  if (!found.isFile()) return "it is not a regular file"
  return OUR_HEAD.test(readText(path, LARGEST_PAGE)) ? undefined : "it exists, and is not an earlier report"
}

const refusal = (path: string, reason: string): InputError =>
  new InputError(`The page cannot be written to ${path}: ${reason}`)

function orRefuse<Result>(path: string, work: () => Result): Result {
  try {
    return work()
  } catch (error) {
    throw refusal(path, errorMessage(error))
  }
}
