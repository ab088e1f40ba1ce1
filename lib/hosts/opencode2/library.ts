// The stored sessions, for the report.
import type { Library, Origins, SessionFilter } from "../../replay/sources.ts"
import { readExportFile } from "../export.ts"
import { type PluginContext, sessionRef } from "./api.ts"
import { readExport } from "./export.ts"
import { findModel, type ModelList, readModel } from "./models.ts"

type Query = { limit: number; project?: string; cursor?: string }

interface Page {
  data: readonly { id: string; time: { updated: number } }[]
  cursor: { next?: string | null }
}

const PAGE_SIZE = 200

async function listSessions(
  page: (query: Query) => Promise<Page>,
  project: string,
  { allProjects, since }: SessionFilter,
): Promise<string[]> {
  const ids: string[] = []
  let query: Query = allProjects ? { limit: PAGE_SIZE } : { limit: PAGE_SIZE, project }
  for (;;) {
    // Pages go by last use, newest first, and a cursor carries the filter.
    const { data, cursor } = await page(query)
    const recent = data.filter(({ time }) => time.updated >= since)
    ids.push(...recent.map(({ id }) => id))
    if (recent.length < PAGE_SIZE || !cursor.next) return ids
    query = { limit: PAGE_SIZE, cursor: cursor.next }
  }
}

/** From inside opencode, which gives a plugin only the messages since a session's last compaction. */
const createLibrary = (context: PluginContext): Library => ({
  list: (filter) => listSessions((query) => context.session.list(query), context.location.project.id, filter),
  load: async (id, tools) =>
    readExport(
      {
        info: await context.session.get(sessionRef(id)),
        messages: await context.session.context(sessionRef(id)),
      },
      tools,
    ),
  model: (name) => findModel(context, name),
})

export const reportOrigins = async (context: PluginContext): Promise<Origins> => ({
  library: createLibrary(context),
  directory: context.location.directory,
  readFile: readExportFile,
})

/** Over HTTP, which gives whole sessions. */
export function createServerLibrary(get: <Reply>(url: string) => Promise<Reply>): Library {
  const page = (query: Query): Promise<Page> =>
    get(`/api/session?${new URLSearchParams({ ...query, limit: `${query.limit}` })}`)
  let models: Promise<ModelList> | undefined
  let located: Promise<PluginContext["location"]> | undefined
  const location = (): Promise<PluginContext["location"]> => (located ??= get("/api/location"))
  return {
    list: async (filter) => listSessions(page, (await location()).project.id, filter),
    async load(id, tools) {
      const { data } = await get<{ data: unknown }>(`/api/experimental/session/${encodeURIComponent(id)}/export`)
      return readExport(data, tools)
    },
    async model(name) {
      models ??= get("/api/model")
      return readModel(await models, name, await location())
    },
  }
}
