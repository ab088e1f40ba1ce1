// Findings of output in the formats that common tools print.

import { expect, test } from "vitest"
import { readCall } from "../../lib/hosts/reading/call.ts"
import { callFinding } from "../../lib/summary/findings.ts"
import { handlesOf } from "../../lib/summary/handles.ts"
import { times } from "../support/script.js"

const callOf = (tool, input, more) => readCall({ id: "c", tool, input, output: "", ...more })
const findingOf = (...args) => callFinding(callOf(...args))
const many = (line) => times(80, line).join("\n")

test.each([
  [
    "jest",
    `${many((n) => `  ✓ returns an error when ${n} fails (2 ms)`)}\n  ✕ rounds half up (3 ms)\n    Expected: 13\n    Received: 12\nTests:       1 failed, 80 passed, 81 total\nSnapshots:   0 total\nTime:        1.2 s\nRan all test suites.`,
    ["rounds half up", "Received: 12", "1 failed, 80 passed"],
  ],
  [
    "vitest",
    `${many((n) => ` ✓ tests/errors${n}.test.ts (4 tests) 3ms`)}\n FAIL  tests/cart.test.ts > rounds half up\nAssertionError: expected 12 to be 13\n      Tests  1 failed | 320 passed (321)\n   Start at  10:00:00\n   Duration  1.2s`,
    ["rounds half up", "expected 12 to be 13"],
  ],
  [
    "pytest",
    `${many((n) => `tests/test_errors.py::test_fail_${n} PASSED [ ${n}%]`)}\ntests/test_cart.py::test_half_up FAILED [100%]\nE       assert 12 == 13\n${many((n) => `  warning ${n}`)}\n==== 1 failed, 80 passed in 0.3s ====`,
    ["test_half_up", "assert 12 == 13"],
  ],
  [
    "go test",
    `${many((n) => `=== RUN   TestError${n}\n--- PASS: TestError${n} (0.00s)`)}\n    cart_test.go:14: got 12, want 13\n--- FAIL: TestHalfUp (0.00s)\n${many((n) => `ok  \tshop/errors${n}\t0.01s`)}`,
    ["TestHalfUp", "got 12, want 13"],
  ],
  [
    "cargo",
    `${many((n) => `   Compiling error-chain${n} v0.1.0`)}\nerror[E0308]: mismatched types\n  --> src/cart.rs:14:5\n${many((n) => `${n} | code`)}`,
    ["E0308", "src/cart.rs:14:5"],
  ],
  [
    "tsc",
    `${many((n) => `checking project ${n}`)}\nsrc/cart.ts(14,5): error TS2322: Type 'string' is not assignable.\n${many((n) => `built ${n}`)}`,
    ["TS2322"],
  ],
  [
    "git",
    `${many((n) => `Auto-merging errors/${n}.go`)}\nCONFLICT (content): Merge conflict in cart.go\n${many((n) => `Auto-merging lib/${n}.go`)}`,
    ["Merge conflict in cart.go"],
  ],
])("what failed in %s is quoted, in its own lines, and the rest is counted", (command, output, wanted) => {
  const { outcome, lines } = findingOf("bash", { command }, { output, exitCode: 1 })
  const [quoted, rows] = [lines.slice(0, -1), output.split("\n")]
  expect(outcome).toBe("exit 1")
  for (const text of wanted) expect(quoted.join("\n")).toContain(text)
  expect(quoted.filter((line) => !rows.includes(line))).toEqual([])
  expect(lines.at(-1)).toBe(`(${rows.length - quoted.length} more lines)`)
})

test.each([
  ["apply_patch", { patchText: "*** Begin Patch\n*** Delete File: a.ts\n*** End Patch" }, {}, "deleted"],
  [
    "apply_patch",
    { patchText: "*** Begin Patch\n*** Update File: a.ts\n*** Move to: b.ts\n*** End Patch" },
    {},
    "a.ts moved to b.ts",
  ],
  ["edit", { filePath: "a.ts", oldString: "pay()\npay()\n", newString: "pay()\n" }, {}, "+0 -1 lines"],
  ["edit", { filePath: "a.ts", oldString: "a", newString: "b", replaceAll: true }, {}, "replaced everywhere"],
  ["edit", { filePath: "a.ts", oldString: "a", newString: "b; c" }, { diff: { added: 2, removed: 1 } }, "+2 -1 lines"],
  ["write", { filePath: "a.ts", content: "a\n\nb\n" }, {}, "written, 3 lines"],
])("%s of %j gives only a count that was counted", (tool, input, more, outcome) => {
  expect(findingOf(tool, input, more).outcome).toBe(outcome)
})

test("a search lists no file without a hit under it", () => {
  const output = many((n) => `/p/user${n}.ts:\n  Line 1: import { login } from "./auth"\n`)
  const lines = findingOf("grep", { pattern: "login" }, { output }).lines.slice(0, -1)
  expect(lines.length).toBeGreaterThan(4)
  expect(lines.map((line) => line.endsWith(":"))).toEqual(lines.map((_, index) => index % 2 === 0))
  expect(lines.length % 2).toBe(0)
})

test("the host's word that it cut the output stays, with where the rest is", () => {
  const output = `...output truncated...\n\nFull output saved to: /data/tool_1\n\n${many((n) => `built ${n}`)}`
  expect(findingOf("bash", { command: "make" }, { output }).lines).toEqual(
    expect.arrayContaining(["...output truncated...", "Full output saved to: /data/tool_1"]),
  )
})

test("a command keeps its folder, and a relative path is of the folder that the session was in", () => {
  const [api, web] = ["api", "web"].map((workdir) => callOf("bash", { command: "npm test", workdir }, { folder: "/p" }))
  expect([api.title, api.signature === web.signature]).toEqual(['bash "npm test" in /p/api', false])
  expect(callOf("edit", { filePath: "a.ts" }, { folder: "/other" }).paths).toEqual(["/other/a.ts"])
})

test.each([
  ["cd web && CI=1 npm run test:unit 2>&1 | tail -5", "local"],
  ['grep -rn "git push\\|deploy" . ; git log --oneline', "local"],
  ["cat > notes.md <<'EOF'\ngit push\nEOF", "local"],
  ["gh issue view 7 --comments", "fetch"],
  ["git add -A && git commit -m 'x'", "outside"],
  ["curl -s -X POST https://example.test/hook", "outside"],
  ["npx prisma migrate deploy", "outside"],
  ["sh notify.sh ops", "unknown"],
  ["sleep 600 &", "unknown"],
])("the effect of %j is %s", (command, effect) => {
  expect(callOf("bash", { command }).effect).toBe(effect)
})

test.each([
  [
    "bash",
    { command: "gh pr create --fill" },
    "https://example.test/o/r/pull/12\n",
    "https://example.test/o/r/pull/12",
  ],
  ["bash", { command: "node server.js & echo PID: $!" }, "PID: 4711", "PID: 4711"],
  ["desk_start_job", {}, "Started.\nHandle: bg_7f3a91c2\nYou will be told.", "Handle: bg_7f3a91c2"],
  ["task", {}, `<task id="ses_08e5abc">\n${many((n) => `caller id_${n}00000`)}`, "ses_08e5abc"],
])("%s %j returns a handle", (tool, input, output, handle) => {
  expect(handlesOf(callOf(tool, input, { output }))).toEqual([handle])
})
