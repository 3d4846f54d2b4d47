import * as Effect from "effect/Effect"
import * as t from "io-ts"
import { attackOn, missRate } from "../../reports/Attack.ts"
import { eventOf } from "../../accounting/Description.ts"
import type { Event } from "../../accounting/Event.ts"
import { leastEpsilon, type Method, methods, type Search, shown } from "../../accounting/Tightest.ts"
import { count, fields, natural, nonNegative, numberWhere, oneOf, positive, tagged } from "../../io/Decode.ts"
import { readJson } from "../../io/Text.ts"
import { requireOneOf } from "../../numeric/InvalidParameter.ts"
import * as Rational from "../../numeric/Rational.ts"
import type { Command, Outcome } from "../Command.ts"

const delta = numberWhere("a number, 0 or more and below 1", (x) => x >= 0 && x < 1)
const rate = numberWhere("a number above 0 and at most 1", (x) => x > 0 && x <= 1)

const sampling = { samplingRate: rate, batches: count, batchSize: count, rows: count }

const step = <const Name extends string, Required extends t.Props, Optional extends t.Props>(
  name: Name,
  required: Required,
  optional: Optional
) => fields({ mechanism: t.literal(name), ...required }, { ...optional, count: natural, ...sampling })

const releases = {
  gaussian: step("gaussian", { sigma: positive }, { sensitivity: nonNegative }),
  discreteGaussian: step("discreteGaussian", { sigma: positive }, { sensitivity: natural }),
  laplace: step("laplace", { scale: positive }, { sensitivity: nonNegative }),
  discreteLaplace: step("discreteLaplace", { scale: positive }, { sensitivity: natural }),
  approx: step("approx", { epsilon: nonNegative }, { delta }),
  exponential: step("exponential", { epsilon: nonNegative }, {}),
  zcdp: step("zcdp", { rho: nonNegative }, {})
}

const Step = tagged("mechanism", {
  ...releases,
  all: step("all", { events: t.readonlyArray(tagged("mechanism", releases), "a list") }, {})
})

const Plan = fields({ delta, events: t.readonlyArray(Step, "a list") }, { neighbours: oneOf("addRemove", "replace") })

const names: Readonly<Record<Method, string>> = {
  basic: "basic composition",
  optimal: "optimal composition",
  renyi: "Rényi divergences",
  pld: "privacy-loss distributions"
}

/** Seconds of work for a short plan, and about a minute for the longest. */
const pointsFor = (events: number): number => Math.min(2 ** 28, 2 ** 25 + events * 2 ** 18)

const falsePositiveRates = [1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.05, 0.1, 0.25, 0.5]

const attackReport = (event: Event, search: Search): Outcome & { readonly json: object } => {
  const { advantage, power } = attackOn(event, search)
  const tradeOff = falsePositiveRates.map((falsePositiveRate) => ({
    falsePositiveRate,
    falseNegativeRate: missRate(power(falsePositiveRate))
  }))
  const lines = tradeOff.map(({ falsePositiveRate, falseNegativeRate }) => {
    const least = Rational.toDecimal(Rational.fromDouble(falseNegativeRate), "down", 7)
    return `${String(falsePositiveRate).padEnd(21)}${least}`
  })
  const head = [
    `an attacker's advantage is at most ${shown(advantage)}`,
    "false-positive rate  least false-negative rate"
  ]
  return { json: { advantage, tradeOff }, text: [...head, ...lines].join("\n") }
}

export const command: Command = {
  operands: ["PLAN.json"],
  flags: {
    method: { value: "M", description: `ask one accountant only: ${methods.join(", ")}` },
    attack: { description: "also bound a membership attack: its advantage, and its trade-off curve" }
  },
  run: Effect.fnUntraced(function* ({ operands: [path], flags }) {
    const only = flags.method === undefined ? undefined : requireOneOf("--method", flags.method, methods)
    const plan = yield* readJson(path, Plan)
    const neighbours = plan.neighbours ?? "addRemove"
    const search = { method: only, points: pointsFor(plan.events.length) }
    const event = eventOf({ neighbours, events: plan.events })
    const { epsilon, method } = leastEpsilon(event, plan.delta, search)
    const text =
      epsilon === Infinity
        ? `no finite ε at δ = ${plan.delta}${only ? ` by ${names[only]}` : ": the plan needs a greater δ"}`
        : `ε = ${shown(epsilon)} at δ = ${plan.delta} for ${neighbours} neighbours, by ${names[method]}`
    const json = { epsilon, delta: plan.delta, neighbours, method }
    if (flags.attack === undefined) return { json, text }
    const attack = attackReport(event, search)
    return { json: { ...json, ...attack.json }, text: `${text}\n${attack.text}` }
  })
}
