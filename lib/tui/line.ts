// What the views produce: text with a meaning, which each host's theme turns into colour.

export type Tone = "text" | "muted" | "accent" | "good" | "warning" | "bad"

export interface Span {
  text: string
  tone: Tone
  bold?: boolean
}

export type Line = Span[]

/** In terminal cells. */
export interface Size {
  width: number
  height: number
}

export const span = (text: string, tone: Tone = "text"): Span => ({ text, tone })

export const bold = (text: string, tone: Tone = "text"): Span => ({ text, tone, bold: true })
