import { load } from "./load.js"

export default (await load(new URL("../index.ts", import.meta.url))).default
