// HTML and SVG in which every value is text unless it was itself made here.
import { printable } from "../text/clip.ts"

export class Markup {
  readonly source: string

  constructor(source: string) {
    this.source = source
  }
}

type Value = string | number | Markup | readonly Value[]

function toSource(value: Value): string {
  if (value instanceof Markup) return value.source
  if (typeof value === "object") return value.map(toSource).join("")
  return printable(String(value)).replace(/[<>&"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

export const html = (parts: TemplateStringsArray, ...values: Value[]): Markup =>
  new Markup(String.raw({ raw: parts }, ...values.map(toSource)))

export const headings = (names: readonly string[]): Markup =>
  html`<thead><tr>${names.map((one) => html`<th>${one}</th>`)}</tr></thead>`

export const row = (heading: Value, values: readonly Value[]): Markup =>
  html`<tr><td>${heading}</td>${values.map((value) => html`<td>${value}</td>`)}</tr>\n`
