// Not a glob library: those compile to regular expressions, which a pattern like *a*a*a*a*b can hang.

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

/** `*` is any run of characters and `?` is one. */
export const matchesName = (pattern: string, name: string): boolean =>
  matches(pattern, name, "*", (wanted, found) => wanted === "?" || wanted === found)

const segments = (path: string): string[] => path.split(/[\\/]/).filter((segment) => segment && segment !== ".")

/** `**` is any run of folders. A relative pattern matches at any depth, and a folder matches all that is in it. */
export function matchesPath(pattern: string, path: string): boolean {
  const wanted = segments(pattern)
  const anywhere = /^([\\/]|[a-z]:)/i.test(pattern) ? [] : ["**"]
  return wanted.length > 0 && matches([...anywhere, ...wanted, "**"], segments(path), "**", matchesName)
}
