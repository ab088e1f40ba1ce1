// When two paths name the same file.
import { posix } from "node:path"
import { distinct } from "../text/values.ts"
import { isAbsolute } from "../text/wildcard.ts"

/** Where the session works. */
export interface Workspace {
  /** What the tools take a relative path to start from. */
  directory: string
  /** The project's top folder. */
  root: string
}

export const NO_WORKSPACE: Workspace = { directory: "/", root: "/" }

/** Absolute, with forward slashes: the same for every spelling of one file. */
export const resolvePath = ({ directory }: Pick<Workspace, "directory">, path: string): string =>
  posix.normalize((isAbsolute(path) ? path : `${directory}/${path}`).replaceAll("\\", "/"))

export const isInProject = (workspace: Workspace, path: string): boolean =>
  `${resolvePath(workspace, path)}/`.startsWith(resolvePath(workspace, `${workspace.root}/`))

export const fileName = (path: string): string => path.slice(path.lastIndexOf("/") + 1)

/**
 * Whether two paths could name one file, wherever a relative one starts from. A shell command may have changed
 * directory, and a project may have moved. This is enough to keep a result, never to drop one.
 */
export function mayBeSameFile(a: string, b: string): boolean {
  const endsWith = (path: string, end: string): boolean =>
    !isAbsolute(end) && `/${path}`.endsWith(`/${end.replace(/^(\.\.?\/)+/, "")}`)
  return a === b || endsWith(a, b) || endsWith(b, a)
}

/** The paths and file names in a text, such as "src/a.ts" in "fix @src/a.ts:12" or in "请参照src/a.ts，谢谢". */
export function pathsInText(text: string): string[] {
  const words = text.replaceAll("\\", "/").split(/[\s"'`,;:!?<>|=#*，。、；：！？（）「」“”]+/)
  // Some scripts put no spaces around a path, and some paths are in those scripts, so both readings count.
  return distinct(words.flatMap((word) => [word, ...word.split(/[^\p{ASCII}\p{Script=Latin}]+/u)]))
    .map((word) => word.replace(/^[@([{]+|(?<![.)\]}])[.)\]}]+$/g, ""))
    .filter((word) => word.length < 400 && /[./][\p{L}\d]|^[A-Z]\w+$/u.test(word))
}

/** Prose or a picture, as a spec is, and not code. */
export const isDocument = (path: string): boolean => /\.(mdx?|txt|rst|adoc|pdf|png|jpe?g|webp)$/i.test(path)

/** The text with each path in the session's folder given from there, as the tools take it too. */
export function shortPaths({ directory }: Pick<Workspace, "directory">, text: string): string {
  const folder = resolvePath({ directory }, "./")
  return folder === "/" || !text.includes(folder)
    ? text
    : text.replace(/[^\s"'`=(:,]+/g, (word) => (word.startsWith(folder) ? word.slice(folder.length) || "./" : word))
}
