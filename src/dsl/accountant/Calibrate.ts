import { epsilon, type Options, type Subject, verifiedNoise } from "../../kernel/Accountant.ts"
import { InvalidParameter, invalid, requirePositive, requireProbability } from "../../numeric/InvalidParameter.ts"
import { advantage, tradeOff } from "./Attacks.ts"

/** What a plan must meet: a guarantee, a bound on an attacker's advantage, or a point of the trade-off curve. */
export type Target =
  | { readonly epsilon: number; readonly delta: number }
  | { readonly advantage: number }
  | { readonly falsePositiveRate: number; readonly falseNegativeRate: number }

/** A figure that falls as the noise grows, the most that it may be, and the target in words. */
interface Goal {
  readonly figureOf: (subject: Subject) => number
  readonly most: number
  readonly words: string
}

const kinds = [["epsilon", "delta"], ["advantage"], ["falsePositiveRate", "falseNegativeRate"]]

const goalOf = (target: Target & Options): Goal => {
  const given = kinds.filter((names) => names.some((name) => name in Object(target)))
  if (given.length !== 1) {
    const choices = kinds.map((names) => `{ ${names.join(", ")} }`).join(" or ")
    throw invalid("target", choices, given.length > 1 ? "several of them" : "none of them")
  }
  if ("advantage" in target) {
    const most = requireProbability("advantage", target.advantage)
    return { figureOf: (subject) => advantage(subject, target), most, words: `an advantage of ${most}` }
  }
  if (!("epsilon" in target)) {
    const alarms = requireProbability("falsePositiveRate", target.falsePositiveRate)
    const misses = requireProbability("falseNegativeRate", target.falseNegativeRate)
    const most = 1 - misses - alarms
    if (!(most > 1e-12)) throw invalid("falseNegativeRate", `below ${1 - alarms}, which a blind guess has`, misses)
    return {
      figureOf: (subject) => 1 - tradeOff(subject, target)(alarms) - alarms + 2 ** -51,
      most,
      words: `a false-negative rate of ${misses} at a false-positive rate of ${alarms}`
    }
  }
  const most = requirePositive("epsilon", target.epsilon)
  return { figureOf: (subject) => epsilon(subject, target), most, words: `ε = ${most} at δ = ${target.delta}` }
}

/**
 * The least `noise` at which the plan that `build` makes of it meets the target. More noise must mean more privacy.
 *
 * @example
 * ```ts
 * import { Accountant, Mechanism, Query } from "epsilonic"
 *
 * const plan = (sigma: number) => Query.rows<number>().pipe(Query.count(), Mechanism.gaussian({ rho: 0.5 / sigma ** 2 }))
 * console.log(Accountant.calibrate({ epsilon: 1, delta: 1e-5 }, plan).toFixed(2)) // => 3.73
 * ```
 */
export const calibrate = (target: Target & Options, build: (noise: number) => Subject): number => {
  const { figureOf, most, words } = goalOf(target)
  const noise = verifiedNoise((candidate) => figureOf(build(candidate)), most)
  if (noise !== undefined) return noise
  throw new InvalidParameter({
    parameter: "target",
    message: `no amount of noise meets ${words}: either the rest of the plan costs more than that, or its parameter is not a noise level such as σ, which adds privacy as it grows`
  })
}
