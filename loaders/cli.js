#!/usr/bin/env node
import { load } from "./load.js"

await load(new URL("../cli.ts", import.meta.url))
