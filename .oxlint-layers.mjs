/** The linter's rules for the layers of `src`. `spec/layers.spec.ts` plants a violation of each. */
import { dirname, relative, resolve, sep } from "node:path"

/** From the bottom up. A folder may import those of earlier rows, and not its neighbours in a row. */
const layers = [
  ["numeric"],
  ["effects", "purity", "text", "io", "grades"],
  ["maths", "cost", "files"],
  ["budgets"],
  ["noise", "accounting"],
  ["reports", "checker"],
  ["prover"],
  ["kernel"],
  ["dsl"],
  ["statistics"],
  ["learning"],
  ["games"],
  ["synthesis", "secure"],
  ["laws"],
  ["experiment"],
  ["cli"]
]
const rankOf = (folder) => layers.findIndex((row) => row.includes(folder))
const isAlgorithm = (folder) => rankOf(folder) > rankOf("kernel") && rankOf(folder) < rankOf("laws")

/** The kernel hands these only public values, or is called by them, so they need neither a reader of rows nor a sampler. */
const publicOnly = ["budgets", "reports", "dsl"]

const source = resolve(import.meta.dirname, "src")
const pathOf = (file) => relative(source, file).replaceAll(sep, "/")

const faultOf = (file, specifier, isType) => {
  if (/^(epsilonic|effect$|effect\/Random|fp-ts\/[A-Z]|io-ts\/[A-Z])/.test(specifier)) {
    return "Import by a subpath that plain Node resolves, and take randomness from Entropy or SeededRandom."
  }
  if (!specifier.startsWith(".") || pathOf(file) === "index.ts") return undefined
  const target = pathOf(resolve(dirname(file), specifier))
  const [from, to] = [pathOf(file), target].map((path) => path.split("/")[0])
  if (rankOf(from) < 0) return `Give ${from} its place among the layers.`
  // A type of cost shares its constants with its run-time twin.
  if (from === "grades" && to === "budgets") return isType ? undefined : "The types of costs import only types."
  if (from !== to && rankOf(to) >= rankOf(from)) return "Imports go down the layers only."
  if (publicOnly.includes(from) && ["files", "noise"].includes(to)) return "This folder handles public values only."
  // The signatures of the DSL share their types with the kernel's own.
  if (from === "dsl" && isType) return undefined
  const isInternal = /^(kernel\/[a-z]+\/|checker\/|noise\/(Words|Sampler|LazyReal|Softmax)\.)/.test(target)
  return isInternal && isAlgorithm(from) ? "Algorithms use the exported DSL alone." : undefined
}

const imports = (context) => {
  const check = ({ source: node, importKind }) => {
    const message = typeof node?.value === "string" && faultOf(context.filename, node.value, importKind === "type")
    if (message) context.report({ node, message })
  }
  return {
    ImportDeclaration: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
    ImportExpression: check
  }
}

const claims = (context) => ({
  MemberExpression: ({ property: node }) => {
    if (!/^(assume|additive|lipschitz)Unsafe$/.test(node.name ?? node.value)) return
    context.report({ node, message: "The library's algorithms derive their cost." })
  }
})

export default {
  meta: { name: "layers" },
  rules: { "no-restricted-imports": { create: imports }, "no-restricted-claims": { create: claims } }
}
