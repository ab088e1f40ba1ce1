import { homedir, tmpdir } from "node:os"
import { expect, test } from "vitest"
import { parseOptions } from "../../lib/report/options.ts"

const parse = (line: string) => parseOptions(line.split(" ").filter(Boolean))

test.each([
  ["", { targets: [], allProjects: false, days: 30, json: false }],
  ["--all", { allProjects: true, days: undefined }],
  ["--all --days 7", { allProjects: true, days: 7 }],
  ["--prices $3,15,.3,3.75", { prices: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 } }],
  ["--window 64K --frame 10000", { window: 64_000, frame: 10_000 }],
  ["--window 1.05m", { window: 1_050_000 }],
  ["--html", { html: "dcp-report.html" }],
  ["--html out.html a.json", { html: "out.html", targets: ["a.json"] }],
  ["--html a.json", { html: "dcp-report.html", targets: ["a.json"] }],
  ["--html mypage", { html: "mypage", targets: [] }],
  ["--html ses_1 --json", { html: "dcp-report.html", targets: ["ses_1"] }],
  ["--html --json", { html: "dcp-report.html", json: true }],
  [`--html ${tmpdir()}`, { html: "dcp-report.html", targets: [tmpdir()] }],
  ["--html=~/r.html ~/a.json ~b.json", { html: `${homedir()}/r.html`, targets: [`${homedir()}/a.json`, "~b.json"] }],
])("report %s", (line, options) => expect(parse(line)).toMatchObject(options))

test.each([
  ["--prices 3,15", "--prices takes four numbers"],
  ["--prices 3,15,0,3,3,75", "--prices takes four numbers"],
  ["--prices 3,15,,3.75", "--prices takes four numbers"],
  ["--prices 0,15,0.3,3.75", "with input above 0"],
  ["--window 64", "--window takes 16000 tokens or more"],
  ["--window big", 'It got "big"'],
  ["--frame=", "--frame takes 1000 tokens or more"],
  ["--days 0", "--days takes a number above 0"],
  ["--days 3 a.json", "do not go with ids or files"],
  ["--html=", "--html got an empty name"],
  ["--fast", "Unknown option '--fast'. See --help."],
])("report %s is refused", (line, message) => expect(() => parse(line)).toThrow(message))
