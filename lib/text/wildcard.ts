// Not a glob library: those compile to regular expressions, which a pattern like *a*a*a*a*b can hang.
import { expand } from "brace-expansion"

/** Takes at most pattern × subject steps. */
function matches<Unit>(
  pattern: ArrayLike<string>,
  subject: ArrayLike<Unit>,
  star: string,
  fits: (wanted: string, found: Unit) => boolean,
): boolean {
  let p = 0
  let lastStar = -1
  let resumeAt = 0
  for (let s = 0; s < subject.length; ) {
    const wanted = pattern[p]
    if (wanted === star) {
      lastStar = p++
      resumeAt = s
    } else if (wanted !== undefined && fits(wanted, subject[s] as Unit)) {
      p++
      s++
    } else if (lastStar < 0) {
      return false
    } else {
      p = lastStar + 1
      s = ++resumeAt
    }
  }
  while (pattern[p] === star) p++
  return p === pattern.length
}

const MOST_ALTERNATIVES = 1000

/** Braces may also be part of a name, so the pattern as written is always one of them. */
const alternatives = (pattern: string): string[] =>
  pattern.includes("{") ? [pattern, ...expand(pattern, { max: MOST_ALTERNATIVES })] : [pattern]

const matchesPlain = (pattern: string, name: string): boolean =>
  matches(pattern, name, "*", (wanted, found) => wanted === "?" || wanted === found)

/** `*` is any run of characters, `?` is one, and `{a,b}` is either. */
export const matchesName = (pattern: string, name: string): boolean =>
  alternatives(pattern).some((one) => matchesPlain(one, name))

const segments = (path: string): string[] => path.split(/[\\/]/).filter((segment) => segment && segment !== ".")

export const isAbsolute = (path: string): boolean => /^([\\/]|[a-z]:[\\/])/i.test(path)

/**
 * `**` is any run of folders, and a folder matches all that is in it. A relative pattern matches at any depth, but
 * never the folders that lead to `root`: `src/**` is not the whole of a project that lies in `~/src`.
 */
export function matchesPath(pattern: string, path: string, root = "/"): boolean {
  const [whole, rootParts] = [segments(path), segments(root)]
  const shared = [...rootParts, undefined].findIndex((part, index) => part === undefined || part !== whole[index])
  return alternatives(pattern.replaceAll("\\", "/")).some((one) => {
    const wanted = segments(one)
    if (!wanted.length) return false
    return isAbsolute(one)
      ? matches([...wanted, "**"], whole, "**", matchesPlain)
      : matches(["**", ...wanted, "**"], whole.slice(shared), "**", matchesPlain)
  })
}
