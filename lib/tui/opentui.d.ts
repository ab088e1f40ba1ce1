// Both hosts serve their own Solid and OpenTUI under these ids. The plain package names do not resolve from a git or
// tarball install, and OpenTUI's package needs a newer Node than ours, so the little that we use is declared here.

declare module "opentui:runtime-module:solid-js" {
  export function createSignal<Value>(initial: Value): [get: () => Value, set: (value: Value) => void]
  export function createEffect(effect: () => void): void
  export function onCleanup(cleanup: () => void): void
}

declare module "opentui:runtime-module:%40opentui%2Fsolid" {
  export interface Element {
    readonly id: string
  }
  export function createElement(tag: "box" | "text" | "span"): Element
  export function createComponent(component: () => Element, props: object): Element
  export function setProp(element: Element, name: string, value: unknown): void
  export function insert(parent: Element, children: string | Element[] | (() => Element[])): void
  export function useTerminalDimensions(): () => { width: number; height: number }
}
