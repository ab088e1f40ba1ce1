// The stored sessions, for the report: the same routes serve inside opencode and from the command line.
import type { Library, Origins, SessionFilter } from "../../report/sources.ts"
import { readExportFile } from "../export.ts"
import { NO_PROJECT } from "../project.ts"
import type { Api, HostSession } from "./api.ts"
import { readExport } from "./export.ts"
import { ModelCatalog } from "./models.ts"

/** The host lists 100 unless told. */
const NO_LIMIT = 1_000_000

async function listRoute(api: Api, allProjects: boolean): Promise<string> {
  if (allProjects) return "/experimental/session?archived=true"
  const { id } = await api<{ id: string }>("get", "/project/current")
  if (id !== NO_PROJECT) return "/session?scope=project"
  return `/session?directory=${encodeURIComponent(await workingDirectory(api))}`
}

export const listSessions = async (api: Api, { allProjects, since }: SessionFilter): Promise<HostSession[]> =>
  api<HostSession[]>("get", `${await listRoute(api, allProjects)}&start=${since}&limit=${NO_LIMIT}`)

export function createLibrary(api: Api): Library {
  const catalog = new ModelCatalog(api)
  return {
    list: async (filter) => (await listSessions(api, filter)).map(({ id }) => id),
    async load(id, rows) {
      const path = `/session/${encodeURIComponent(id)}`
      return readExport({ info: await api("get", path), messages: await api("get", `${path}/message`) }, rows)
    },
    model: (name) => catalog.model(name),
  }
}

export const reportOrigins = async (api: Api): Promise<Origins> => ({
  library: createLibrary(api),
  directory: await workingDirectory(api),
  readFile: readExportFile,
})

export const workingDirectory = async (api: Api): Promise<string> =>
  (await api<{ directory: string }>("get", "/path")).directory
