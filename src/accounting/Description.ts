/** Plans given by their noise alone, for accounting without building the mechanisms. */
import * as ExactCost from "../cost/ExactCost.ts"
import {
  InvalidParameter,
  invalid,
  requireDelta,
  requireInteger,
  requireNonNegative,
  requireOneOf
} from "../numeric/InvalidParameter.ts"
import * as Rational from "../numeric/Rational.ts"
import { exactCostOf } from "./BasicComposition.ts"
import * as Derived from "./Derived.ts"
import { type Event, type Noise, opaque, type Release } from "./Event.ts"

/** The rows that an event reads: all of them, unless one of these three ways is given. */
export interface Sampling {
  /** A Poisson sample at this rate, drawn afresh for each of `count` runs. */
  readonly samplingRate?: number
  /** Random allocation: in each of `count` epochs the event runs on this many batches, and a row is in one of them. */
  readonly batches?: number
  /** A batch of this many rows, drawn afresh for each of `count` runs from at least `rows` rows. */
  readonly batchSize?: number
  readonly rows?: number
}

/** `sensitivity`, 1 by default, bounds what one row contributes: in L2 for Gaussians and in L1 for Laplace noise. */
type Single =
  | { readonly mechanism: "gaussian"; readonly sigma: number; readonly sensitivity?: number }
  | { readonly mechanism: "discreteGaussian"; readonly sigma: number; readonly sensitivity?: number }
  | { readonly mechanism: "laplace" | "discreteLaplace"; readonly scale: number; readonly sensitivity?: number }
  | { readonly mechanism: "approx"; readonly epsilon: number; readonly delta?: number }
  | { readonly mechanism: "exponential"; readonly epsilon: number }
  | { readonly mechanism: "zcdp"; readonly rho: number }

type Counted<Step> = Step & Sampling & { readonly count?: number }

/** A release, or `all` of several that read the same sample. */
export type Described = Counted<Single | { readonly mechanism: "all"; readonly events: ReadonlyArray<Counted<Single>> }>

/** A plan of releases as plain data, as in the file that `epsilonic account` reads. */
export interface Description {
  /** Under "replace" a sum can move by twice the sensitivity. Stated costs are taken to hold for the relation. */
  readonly neighbours?: "addRemove" | "replace"
  readonly events: ReadonlyArray<Described>
}

const fieldsOf = {
  gaussian: ["sigma", "sensitivity"],
  discreteGaussian: ["sigma", "sensitivity"],
  laplace: ["scale", "sensitivity"],
  discreteLaplace: ["scale", "sensitivity"],
  approx: ["epsilon", "delta"],
  exponential: ["epsilon"],
  zcdp: ["rho"],
  all: ["events"]
}

const ways = ["samplingRate", "batches", "batchSize"] as const

const mechanisms = Object.keys(fieldsOf) as ReadonlyArray<Described["mechanism"]>

/** A misspelt field that was ignored could understate the cost. */
const refuseStrays = (path: string, value: object, names: ReadonlyArray<string>): void => {
  const stray = Object.keys(value).find((name) => !names.includes(name))
  if (stray === undefined) return
  const message = `${path} has no field "${stray}"; its fields are ${names.join(", ")}`
  throw new InvalidParameter({ parameter: path, message })
}

const within = (parameter: string, value: unknown, least: number, most: number): number => {
  if (typeof value === "number" && value >= least && value <= most) return value
  throw invalid(parameter, `a number from ${least} to ${most}`, value)
}

const release = (label: string, noise: Noise, cost: ExactCost.ExactCost): Release => ({ ...opaque(label, cost), noise })

const ratioOf = (sensitivity: number, noise: number): Rational.Rational =>
  Rational.divide(Rational.fromDecimal(sensitivity), Rational.fromDecimal(noise))

/** Rounded, so that a sum over many different steps stays short. */
const shortened = (amount: Rational.Rational): Rational.Rational =>
  Rational.fromDecimal(Rational.toDecimal(amount, "up"))

const releaseOf = (step: Single, path: string, isReplace: boolean): Release => {
  const { mechanism } = step
  if (step.mechanism === "zcdp") {
    return opaque(mechanism, ExactCost.ofCost({ rho: requireNonNegative(`${path}.rho`, step.rho) }))
  }
  if (step.mechanism === "approx" || step.mechanism === "exponential") {
    const epsilon = within(`${path}.epsilon`, step.epsilon, 0, 1e50)
    const delta = "delta" in step ? requireDelta(`${path}.delta`, step.delta ?? 0) : 0
    const isOpaque = mechanism === "approx" || epsilon === 0
    return release(mechanism, { _tag: isOpaque ? "Opaque" : "BoundedRange" }, ExactCost.ofCost({ epsilon, delta }))
  }
  const given = step.sensitivity ?? 1
  const own = mechanism.startsWith("discrete")
    ? requireInteger(`${path}.sensitivity`, given, 0)
    : given === 0
      ? 0
      : within(`${path}.sensitivity`, given, 1e-30, 1e30)
  const sensitivity = isReplace ? 2 * own : own
  if (step.mechanism !== "gaussian" && step.mechanism !== "discreteGaussian") {
    const scale = within(`${path}.scale`, step.scale, 1e-40, 1e40)
    const noise = {
      _tag: mechanism === "laplace" ? "Laplace" : "DiscreteLaplace",
      scale,
      sensitivity,
      coordinates: 1
    } as const
    return release(mechanism, noise, ExactCost.approx(shortened(ratioOf(sensitivity, scale))))
  }
  const sigma = within(`${path}.sigma`, step.sigma, 1e-40, 1e40)
  const ratio = ratioOf(sensitivity, sigma)
  const cost = ExactCost.zcdp(
    shortened({ numerator: ratio.numerator ** 2n, denominator: 2n * ratio.denominator ** 2n })
  )
  return release(
    mechanism,
    { _tag: mechanism === "gaussian" ? "Gaussian" : "DiscreteGaussian", sigma, sensitivity },
    cost
  )
}

const noGuarantee = ExactCost.approx(Rational.zero, Rational.one)

/** What `theorem` makes of the event's cost. An event with no cost of its own is left to the accountants. */
const costBy = (event: Event, theorem = (cost: ExactCost.ExactCost) => cost): ExactCost.ExactCost => {
  const own = exactCostOf(event) ?? noGuarantee
  const derived = Derived.isGuarantee(own) ? theorem(own) : own
  return Derived.isGuarantee(derived) ? derived : noGuarantee
}

const replacing = (event: Event, cost: ExactCost.ExactCost): Event => ({
  _tag: "Group",
  size: 2,
  isReplacement: true,
  event,
  cost
})

/** Whether the step's cost is stated for the plan's relation alone, and not worked out from its noise. */
const isStated = (step: Described): boolean =>
  step.mechanism === "all" ? step.events.some(isStated) : !fieldsOf[step.mechanism].includes("sensitivity")

/** One run or epoch of a step, whose event on the rows that it reads is `under` each relation. */
const sampledAs = (step: Described, path: string, isReplace: boolean, under: (isReplace: boolean) => Event): Event => {
  const [way, another] = ways.filter((name) => step[name] !== undefined)
  if (another) throw invalid(`${path}.${another}`, `left out when ${way} is given`, step[another])
  if (way !== "batchSize" && step.rows !== undefined)
    throw invalid(`${path}.rows`, "left out without batchSize", step.rows)
  const whole = under(isReplace)
  if (way === undefined) return whole
  const onSample = (event: Event, rate: number): ExactCost.ExactCost =>
    costBy(event, (cost) => Derived.sampled(cost, rate))
  if (way === "batchSize") {
    const rows = requireInteger(`${path}.rows`, step.rows, 1, 1e15)
    const size = requireInteger(`${path}.batchSize`, step.batchSize, 1, rows)
    const rate = Derived.rateOfBatch(size, rows)
    // In a batch of a fixed size, a row that is added ousts another. Under replacement that is already allowed for.
    const event = isReplace
      ? whole
      : replacing(
          whole,
          costBy(whole, (cost) => Derived.group(cost, 2))
        )
    const sample: Event = { _tag: "Sample", rate, size, event, cost: onSample(event, rate) }
    return isReplace ? replacing(sample, sample.cost) : sample
  }
  const rate = way === "samplingRate" ? within(`${path}.samplingRate`, step.samplingRate, 1e-15, 1) : 1
  const batches = way === "batches" ? requireInteger(`${path}.batches`, step.batches, 1, 1e9) : 1
  // A cost that is stated for replacements allows the sample's size to be told, and then sampling hides nothing.
  if (isReplace && isStated(step)) return whole
  const event = isReplace ? under(false) : whole
  const sample: Event =
    way === "batches"
      ? { _tag: "Allocation", batches, event, cost: costBy(event) }
      : { _tag: "Sample", rate, event, cost: onSample(event, rate) }
  return isReplace ? replacing(sample, onSample(whole, rate)) : sample
}

const maxEvents = 100_000

const sequenceOf = (events: ReadonlyArray<Described>, path: string, isReplace: boolean, isNested: boolean): Event => {
  if (!Array.isArray(events)) throw invalid(path, "a list", `of type ${typeof events}`)
  requireInteger("the number of events", events.length, 0, maxEvents)
  const allowed = isNested ? mechanisms.filter((name) => name !== "all") : mechanisms
  const steps = Array.from(events, (step: Described, index): Event => {
    const own = `${path}[${index}]`
    const mechanism = requireOneOf(`${own}.mechanism`, step?.mechanism, allowed)
    refuseStrays(own, step, ["mechanism", "count", ...fieldsOf[mechanism], ...ways, "rows"])
    const event = sampledAs(step, own, isReplace, (relation) =>
      step.mechanism === "all"
        ? sequenceOf(step.events, `${own}.events`, relation, true)
        : releaseOf(step, own, relation)
    )
    return { _tag: "Repeat", count: requireInteger(`${own}.count`, step.count ?? 1, 0), event }
  })
  return { _tag: "Sequence", steps }
}

export const eventOf = (description: Description): Event => {
  const { neighbours = "addRemove", events } = description
  const isReplace = requireOneOf("neighbours", neighbours, ["addRemove", "replace"]) === "replace"
  if (Array.isArray(events)) refuseStrays("the plan", description, ["events", "neighbours"])
  return sequenceOf(events, "events", isReplace, false)
}
