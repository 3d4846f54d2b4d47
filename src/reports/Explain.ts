/** Plans in words. Receipts list their assumptions apart from this text. */
import * as Cost from "../budgets/Cost.ts"
import * as ExactCost from "../cost/ExactCost.ts"
import { exactCostOf } from "../accounting/BasicComposition.ts"
import { assumptionsOf, childrenOf, type Event, isBounded, type Release } from "../accounting/Event.ts"

const shownChildren = 20

const noiseOf = ({ noise, grid }: Release): string => {
  const real = (steps: number): number => Number((steps * grid).toPrecision(6))
  switch (noise._tag) {
    case "Gaussian":
    case "DiscreteGaussian":
      return `, σ = ${real(noise.sigma)}, L2 sensitivity ${real(noise.sensitivity)}`
    case "Laplace":
    case "DiscreteLaplace":
      return `, scale ${real(noise.scale)}, L1 sensitivity ${real(noise.sensitivity)}`
    default:
      return ""
  }
}

const titleOf = (event: Event): string => {
  switch (event._tag) {
    case "Release":
      return [event.label + noiseOf(event), ...assumptionsOf(event).map((reason) => `UNSAFE: ${reason}`)].join(", ")
    case "Sequence":
      return event.steps.length === 0 ? "nothing" : "all of"
    case "Repeat":
      return `${event.count} times`
    case "Parallel":
      return `${event.cells.length} cells, at most ${event.maxCells} for a person`
    case "Sample":
      return event.size === undefined
        ? `on a Poisson sample at rate ${event.rate}`
        : `on a batch of ${event.size} rows, at rate ${Number(event.rate.toPrecision(6))}`
    case "Allocation":
      return `on each of ${event.batches} batches, with a row in a random one`
    case "BestRun": {
      const { shape, mean } = event.stopping
      return `the best of a ${shape === 1 ? "geometric" : "logarithmic"} number of runs, ${Number(mean.toPrecision(6))} on average`
    }
    case "Group":
      return event.isReplacement ? "for replace-one neighbours" : `for groups of ${event.size}`
    case "Claim":
      return `by ${event.basis}`
    case "Cap":
      return "capped"
    case "Deferred":
      return "steps chosen from earlier answers"
  }
}

const costOf = (event: Event): string => {
  if (event._tag === "Deferred") return "charged one by one"
  const loss = exactCostOf(event)
  if (loss === undefined) return "mixes ρ with δ"
  return Cost.format(ExactCost.toCost(loss)) + (isBounded(event) ? "" : " and more")
}

const linesOf = (event: Event, name: string | undefined): ReadonlyArray<string> => {
  const children = childrenOf(event)
  const names = "names" in event ? event.names : undefined
  const blocks = children.slice(0, shownChildren).map((child, index) => linesOf(child, names?.[index]))
  if (children.length > shownChildren) blocks.push([`${children.length - shownChildren} more`])
  return [
    `${name === undefined ? "" : `${name}: `}${titleOf(event)} [${costOf(event)}]`,
    ...blocks.flatMap((block, index) => {
      const [first, rest] = index === blocks.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "]
      return block.map((line, row) => (row === 0 ? first : rest) + line)
    })
  ]
}

/** The event as a tree of text, with each step's noise and cost. */
export const explain = (event: Event): string => linesOf(event, undefined).join("\n")
