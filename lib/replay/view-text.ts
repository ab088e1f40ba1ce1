import { isShown, type View } from "../pipeline/view.ts"

/**
 * Whether the model can read `text` anywhere in the view. What a step uses is mostly recent, so the end comes first.
 */
export function shows(view: View, text: string): boolean {
  const holds = (part: string): boolean => part.includes(text)
  const index = view.findLastIndex((item) => {
    if (!isShown(item)) return holds(item.text)
    if (item.texts.some(holds) || holds(item.message.reasoning) || holds(item.trailer)) return true
    return item.calls.some(
      ({ call, input, output = call.output, trailer }) =>
        holds(output) || holds(trailer) || (!input && call.strings.some(holds)),
    )
  })
  return index >= 0
}
