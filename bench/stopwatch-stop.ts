export { stop as default } from "./stopwatch.ts"
