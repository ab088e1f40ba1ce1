const REDRAW_MS = 100

/** On a terminal, one line that counts up and then goes. In a log, each label once. */
export class ProgressLine {
  #label = ""
  #drawnAt = 0

  show(label: string, detail = ""): void {
    const isNew = label !== this.#label
    this.#label = label
    if (!process.stderr.isTTY) {
      if (isNew) console.error(label)
    } else if (isNew || Date.now() - this.#drawnAt > REDRAW_MS) {
      this.#draw(detail ? `${label}: ${detail}` : label)
    }
  }

  clear(): void {
    if (process.stderr.isTTY) this.#draw("")
  }

  /** With wrapping off, so that a long line cannot leave a row behind. */
  #draw(line: string): void {
    this.#drawnAt = Date.now()
    process.stderr.write(`\r\x1b[K\x1b[?7l${line}\x1b[?7h`)
  }
}
