// The real opencode with a scripted model, from the tests' rig, and the types of what the benchmarks use of it.
import { textOf } from "../tests/support/real/chat.js"
import { startHost } from "../tests/support/real/host.js"
import { opencode1 } from "../tests/support/real/opencode-1.js"
import { opencode2 } from "../tests/support/real/opencode-2.js"

export interface WireMessage {
  role: string
  content?: unknown
}

export interface WireRequest {
  /** False for titles and summaries. */
  main: boolean
  messages: WireMessage[]
  body: { tools?: unknown }
  text: string
  tokens: number
  output?: number
  /** Why a strict provider would refuse it. */
  invalid?: string
}

export interface Reply {
  text?: string
  calls?: { tool: string; args: object }[]
}

export type Answer = (request: WireRequest) => Reply | Promise<Reply>

export interface RigSession {
  id: string
  command(name: string, line: string): Promise<{ status: number }>
  say(prompt: string, ...replies: (Reply | Answer)[]): Promise<unknown>
  sent(): WireRequest[]
}

export interface Rig {
  version: number
  binary: string
  url: string
  project: string
  env: NodeJS.ProcessEnv
  log: string
  provider: {
    requests: WireRequest[]
    usage(request: WireRequest): { input: number; cached: number }
  }
  pid: number
  dataDir: string
  api<Data>(method: string, path: string, body?: object): Promise<{ status: number; data: Data }>
  restart(): Promise<void>
  session(id?: string): Promise<RigSession>
  close(): Promise<void>
}

export type RigOptions = NonNullable<Parameters<typeof startHost>[1]>

export const startRig = (options: RigOptions, version = 1): Promise<Rig> =>
  startHost(version === 1 ? opencode1 : opencode2, options)

export const messageText: (message: WireMessage) => string = textOf
