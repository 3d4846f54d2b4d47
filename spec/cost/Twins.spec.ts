/** Costs are shown to 6 digits, which would hide most steps that one twin rounds up and the other down. */
import { join } from "node:path"
import { Cost } from "epsilonic"
import { expect, it } from "vitest"
import * as Directed from "../../src/budgets/Directed.ts"
import * as Theorems from "../../src/budgets/Theorems.ts"
import * as Rational from "../../src/numeric/Rational.ts"
import { errorsOnSeven, withModules } from "../support/compile.ts"
import { spread } from "./Real.ts"

const equations = spread(0.0123, 2.9, 12).flatMap((amount) => {
  const [x, small] = [amount, amount / 7e3].map((value) => +value.toPrecision(11))
  const calls: Array<[string, (...operands: Array<Rational.Rational>) => Rational.Rational, Array<number>]> = [
    ["Concentrated", Theorems.concentrated, [x, x, small * 500]],
    ["Advanced", Theorems.advanced, [x / 4, 3001, small]],
    ["Amplified", Theorems.amplified, [x, small]],
    ["GroupDelta", Theorems.groupDelta, [x, small, 3]]
  ]
  return calls.map(([name, theorem, operands]) => {
    const digits = Rational.toDecimal(theorem(...operands.map(Directed.of)), "up")
    return `holds<Same<Theorems.${name}<${operands.map((operand) => `Of<${operand}>`).join(", ")}>, ${digits}>>()`
  })
})

/** The type of a conversion from μ covers the exact value, and at the usual sizes is within a part in 500 of it. */
const gaussianBounds = spread(1e-4, 30, 8).flatMap((amount) =>
  [0.2, 1e-6, 1e-40].flatMap((delta) => {
    const mu = +amount.toPrecision(4)
    const { epsilon } = Cost.toApprox(Cost.gdp(mu), { delta })
    const isBelow = (limit: number) =>
      `Below<GaussianBound<Of<${+(mu * mu).toPrecision(8)}>, Of<${delta}>>, Of<${limit}>>`
    const tight = delta < 0.2 && mu > 0.03 ? [`holds<${isBelow(1.002 * epsilon)}>()`] : []
    return [`holds<${isBelow(epsilon * (1 - 1e-5))} extends false ? true : false>()`, ...tight]
  })
)

it("each theorem has all the same digits as a type and as a value", async () => {
  const module = [
    `import type { ToLiteral } from "../../src/grades/Decimal.ts"`,
    `import type { Below, Of } from "../../src/budgets/Directed.ts"`,
    `import type { GaussianBound } from "../../src/grades/GaussianBound.ts"`,
    `import type * as Theorems from "../../src/budgets/Theorems.ts"`,
    "type Same<A, B> = [ToLiteral<A>, B] extends [B, ToLiteral<A>] ? true : { computed: ToLiteral<A>; expected: B }",
    "declare const holds: <_ extends true>() => void",
    ...equations,
    ...gaussianBounds,
    "// @ts-expect-error a wrong digit is caught",
    "holds<Same<Of<0.12345678>, 0.12345679>>()"
  ].join("\n")
  const errors = await withModules({ "twins.ts": module }, (folder) =>
    errorsOnSeven(folder, [join(folder, "twins.ts")])
  )
  expect(errors).toEqual([])
})
