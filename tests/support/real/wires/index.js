import { anthropic } from "./anthropic.js"
import { compatible } from "./compatible.js"
import { gemini } from "./gemini.js"
import { responses } from "./responses.js"

/**
 * A provider's wire format. `issued` is a map, one for each server, in which a wire notes what it has handed out
 * and will expect back.
 *
 * @typedef {object} Wire
 * @property {{ 1: string, 2: string }} packages The client that speaks it, by host version.
 * @property {string} defaultModel An id for which the hosts turn on this provider's reasoning features.
 * @property {(body, path) => { model, messages, tools }} read The request in the shape of chat.js, with tool names.
 * @property {(request, issued) => string | undefined} check Why the real provider would refuse it, if it would.
 * @property {(reply, request, issued) => { content: object[], ending: object[] }} stream The reply's events.
 * @property {(message) => object} error The body of a refusal.
 * @property {(tokens, window) => object} overflow The body of the refusal that hosts know as a context overflow.
 */

/** @type {Record<string, Wire>} */
export const WIRES = { compatible, anthropic, responses, gemini }
