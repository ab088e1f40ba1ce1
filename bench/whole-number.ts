import { InputError } from "../lib/report/options.ts"

/** The value of the flag `--name`. */
export function wholeNumber(name: string, text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InputError(`--${name} must be a whole number above 0, not "${text}"`)
  return Number(text)
}
