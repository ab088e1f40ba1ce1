import * as z from "zod"
import { readJsonFile } from "../replay/export-file.ts"
import type { Recording, RowsAt } from "../replay/recording.ts"
import { readExport as readExport1 } from "./opencode1/export.ts"
import { readExport as readExport2 } from "./opencode2/export.ts"

/** Only opencode 2 gives each message a type. */
const opencode2Shape = z.object({ messages: z.tuple([z.object({ type: z.string() })], z.unknown()) })

/** Reads an export of either host. Throws the reason that it cannot. */
export function readExportFile(path: string, rows?: RowsAt): Recording {
  const value = readJsonFile(path)
  return opencode2Shape.safeParse(value).success ? readExport2(value, rows) : readExport1(value, rows)
}
