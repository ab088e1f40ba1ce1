#!/usr/bin/env node
// The command line's entry.
import { main } from "./lib/hosts/cli/main.ts"

process.exitCode = await main(process.argv.slice(2))
