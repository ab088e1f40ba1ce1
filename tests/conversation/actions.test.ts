import { expect, test } from "vitest"
import { filesShown, mayChangeFiles } from "../../lib/conversation/call.ts"
import { readCall } from "../../lib/hosts/reading/call.ts"
import { afterBatch, editing, setUp, shell, work } from "../support/memory/setup.js"
import { filler } from "../support/script.js"

const read = (tool, input, more = {}, rows = {}) => readCall({ id: "c", tool, input, output: "", ...more }, rows)

test.each([
  ["cat src/a.ts && head -5 b.md", ["src/a.ts", "b.md"]],
  ["sed -n 1,5p a.ts", ["a.ts"]],
  ["sed -i 's/a/b/' a.ts", []],
  ["sed -E --in-place 's/a/b/' a.ts; cat b.ts", ["b.ts"]],
])("%s shows %j", (command, files) => {
  expect(filesShown(read("bash", { command }))).toEqual(files)
})

test("both hosts' names for a tool give one action", () => {
  const [one, two] = ["bash", "shell"].map((tool) => read(tool, { command: "ls", workdir: "/w" }, { exitCode: 2 }))
  expect(one.action).toMatchObject({ kind: "shell", command: "ls", folder: "/w", exitCode: 2 })
  expect([two.action, two.signature]).toEqual([one.action, one.signature])
})

test("a user's row applies to a tool by either host's name, also inside a script, but never to our own tools", () => {
  const rows = { "fs_edit*": "change", "*": "fetch" }
  const input = { path: "a.ts", edits: [{ oldText: "a", newText: "b" }] }
  const changes = [{ path: "a.ts", kind: "replace", before: "a", after: "b" }]
  expect(read("fs_edit_file", input, {}, rows).action).toMatchObject({ changes })
  const script = read("execute", { code: "…" }, { inner: [{ tool: "fs.edit_file", input }] }, rows)
  expect(script.action).toMatchObject({ changes })
  expect(read("compress", {}, {}, rows).action.kind).toBe("compress")
})

test.each([
  [{}, false],
  [{ fs_read: "read" }, true],
])("with the rows %j, an MCP read stays while its file is changed: %s", async (toolActions, stays) => {
  const { session } = setUp({ dcp: { toolActions, compress: { minContextLimit: 0 } } })
  const look = { tool: "fs_read", args: { path: "/p/a.ts" }, output: filler("SOURCE", 600) }
  await session.say("Fix it.", ...work(4, 900), look, editing("/p/a.ts", "x", "y"), ...work(12, 900))
  expect((await afterBatch(session)).text.includes("SOURCE")).toBe(stays)
})

test("a step that another plugin has edited since it was sent is measured anew", async () => {
  const { session } = setUp()
  await session.say("go", shell("RAW"))
  await session.request()
  const before = session.ledger.requests.at(-1).view
  session.stored[1].parts[0].state = { ...session.stored[1].parts[0].state, output: filler("RAW", 5000) }
  await session.request()
  expect(session.ledger.requests.at(-1).view).toBeGreaterThan(before + 4000)
})

test.each([
  ["helm upgrade shop ./chart --version 1.4.2", "unknown"],
  ["make build deploy", "outside"],
  ["make lint test CI=1", "local"],
  ["PATH=bin:$PATH curl -sX DELETE $API/orders/7", "outside"],
  ["curl -s -X GET https://example.test/issue/77", "fetch"],
  ["curl https://example.test -d @body.json", "outside"],
  ["gh api graphql -f query='{ viewer { login } }'", "fetch"],
  ["echo 'git push' && cat <<END\ngit push\nEND", "local"],
  ["for f in *; do (cd $f && git push); done", "outside"],
  ["echo $(./deploy.sh)", "outside"],
  ["sleep 9 &", "unknown"],
  [`echo "${"a\\'".repeat(11_000)}`, "unknown"],
])("the effect of command %#", (command, effect) => expect(read("bash", { command }).effect).toBe(effect))

test.each([
  ["gitlab_get_merge_request", "fetch"],
  ["gitlab_merge_request_get", "fetch"],
  ["github_merge_pull_request", "outside"],
  ["hub_createIssue", "outside"],
])("the effect of the tool %s is %s", (tool, effect) => expect(read(tool, {}).effect).toBe(effect))

test.each([
  ["git status && git commit -m x && git push", false],
  ["npm test 2>&1 >/dev/null | tail", false],
  ["git merge main", true],
  ["echo x > a.ts", true],
  ["sed -i s/a/b/ a.ts", true],
  ["eslint --fix .", true],
  ["./codegen", true],
])("%s may change files: %s", (command, may) => expect(mayChangeFiles(read("bash", { command }))).toBe(may))
