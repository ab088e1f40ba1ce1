export { start as default } from "./stopwatch.ts"
