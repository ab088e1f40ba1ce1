/** A vitest reporter that ends the run with its counts. A file that fails to load counts as one failure. */
export default class Tally {
  onTestRunEnd(modules, errors) {
    const tests = (state) => modules.flatMap(({ children }) => [...children.allTests(state)]).length
    const broken = modules.filter((module) => !module.ok() && ![...module.children.allTests("failed")].length)
    console.log(`${tests("passed")} passed, ${tests("failed") + broken.length + errors.length} failed`)
  }
}
