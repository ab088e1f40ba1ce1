// The stored sessions, for the report.
import type { Library, Origins, SessionFilter } from "../../report/sources.ts"
import { readExportFile } from "../export.ts"
import { type PluginContext, sessionRef } from "./api.ts"
import { readExport } from "./export.ts"
import { findModel, type ModelList, readModel } from "./models.ts"

type Query = { limit: number; project?: string; cursor?: string }

interface Listed {
  id: string
  time: { updated: number }
}

interface Page<Session = Listed> {
  data: readonly Session[]
  cursor: { next?: string | null }
}

const PAGE_SIZE = 200

/** Those of every project and date, unless told. */
export async function listSessions<Session extends Listed>(
  page: (query: Query) => Promise<Page<Session>>,
  { project, since = 0 }: { project?: string; since?: number } = {},
): Promise<Session[]> {
  const sessions: Session[] = []
  let query: Query = project ? { limit: PAGE_SIZE, project } : { limit: PAGE_SIZE }
  for (;;) {
    // Pages go by last use, newest first, and a cursor carries the filter.
    const { data, cursor } = await page(query)
    const recent = data.filter(({ time }) => time.updated >= since)
    sessions.push(...recent)
    if (recent.length < PAGE_SIZE || !cursor.next) return sessions
    query = { limit: PAGE_SIZE, cursor: cursor.next }
  }
}

async function listIDs(
  page: (query: Query) => Promise<Page>,
  project: string,
  { allProjects, since }: SessionFilter,
): Promise<string[]> {
  return (await listSessions(page, { project: allProjects ? undefined : project, since })).map(({ id }) => id)
}

/** From inside opencode, which gives a plugin only the messages since a session's last compaction. */
const createLibrary = (context: PluginContext): Library => ({
  list: (filter) => listIDs((query) => context.session.list(query), context.location.project.id, filter),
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
    list: async (filter) => listIDs(page, (await location()).project.id, filter),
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
