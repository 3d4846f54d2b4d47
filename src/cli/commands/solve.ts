import * as Effect from "effect/Effect"
import { InputError } from "../../io/InputError.ts"
import { Correlated, Game, NormalForm, readNfg, readPayoffs, solve, solveExactly } from "../../games/index.ts"
import { greatest } from "../../games/Strategy.ts"
import { requireOneOf } from "../../numeric/InvalidParameter.ts"
import { type Command, type Invocation, numberFlag, refuseFlags } from "../Command.ts"
import { tableFlags } from "../TableFlags.ts"

const shown = 20
const leastShown = 5e-7

/** The likeliest entries, in the file's order. */
const describe = (heading: string, probabilities: Float64Array, nameOf: (index: number) => string): string => {
  const listed = greatest(probabilities, shown, leastShown).sort((a, b) => a - b)
  const more = probabilities.filter((probability) => probability > leastShown).length - listed.length
  return [
    `${heading} (${probabilities.length})`,
    ...listed.map((index) => `  ${probabilities[index].toFixed(6)}  ${nameOf(index)}`),
    ...(more > 0 ? [`  and ${more} more, which --json lists`] : [])
  ].join("\n")
}

const digits = (value: number, count: number): number => Number(value.toPrecision(count))

/** The options of a solver, or undefined if the linear programme is wanted. */
const targetOf = (invocation: Invocation) =>
  Effect.map(numberFlag(invocation, "gap"), (gap) =>
    gap ? { gap, onRound: (round: number) => round % 500 === 0 && invocation.progress(`round ${round}`) } : undefined
  )

const edgeFlags = ["first-row", "first-column"]

const zeroSum: Command["run"] = Effect.fnUntraced(function* (invocation) {
  const target = yield* targetOf(invocation)
  if (invocation.flags.concept !== undefined) {
    return yield* new InputError({ message: "--concept is for .nfg files: any other file is read as a zero-sum game" })
  }
  const [firstRow, firstColumn] = edgeFlags.map((name) => {
    const given = invocation.flags[name]
    return given === undefined ? given : requireOneOf(`--${name}`, given, ["names", "payoffs"])
  })
  const mark = invocation.flags.decimal
  const decimal = mark === undefined ? mark : tableFlags.decimal.read(mark, "--decimal").decimal
  const { payoffs, rowNames, columnNames } = yield* readPayoffs(invocation.operands[0], decimal, {
    firstRow,
    firstColumn
  })
  const game = Game.dense(payoffs)
  const { row, column, ...certificate } = target
    ? yield* solve(game, target)
    : { ...(yield* solveExactly(game)), method: "linear programme" }
  const { value, gap, method } = certificate
  return {
    json: { row: [...row], column: [...column], ...certificate, rowNames, columnNames },
    text: [
      `Value ${digits(value, 8)}, with duality gap ${digits(gap, 2)} (${method})`,
      describe("Rows", row, (action) => rowNames?.[action] || `row ${action + 1}`),
      describe("Columns", column, (action) => columnNames?.[action] || `column ${action + 1}`)
    ].join("\n")
  }
})

const generalSum: Command["run"] = Effect.fnUntraced(function* (invocation) {
  const target = yield* targetOf(invocation)
  const concept = requireOneOf("--concept", invocation.flags.concept ?? "correlated", ["correlated", "coarse"])
  if (invocation.flags.decimal !== undefined) {
    return yield* new InputError({ message: "--decimal is for tables: the decimal mark of a .nfg file is a point" })
  }
  yield* refuseFlags(invocation, edgeFlags, "to a .nfg file")
  const { game, playerNames, actionNames } = yield* readNfg(invocation.operands[0])
  const { distribution, ...certificate } = target
    ? yield* Correlated.solve(game, { ...target, concept })
    : { ...(yield* Correlated.maximiseWelfare(game, { concept })), method: "linear programme" }
  const { gap, method, payoffs } = certificate
  const kind = `${concept === "coarse" ? "Coarse correlated" : "Correlated"} equilibrium${target ? "" : " of greatest welfare"}`
  return {
    json: { distribution: [...distribution], ...certificate, actions: game.actions, playerNames, actionNames },
    text: [
      `${kind}, with gap ${digits(gap, 2)} (${method})`,
      "Payoffs",
      ...payoffs.map((payoff, player) => `  ${playerNames[player] || `player ${player + 1}`}: ${digits(payoff, 8)}`),
      describe("Profiles", distribution, (index) =>
        NormalForm.profileAt(game.actions, index)
          .map((action, player) => actionNames[player][action] || action + 1)
          .join(", ")
      )
    ].join("\n")
  }
})

export const command: Command = {
  operands: ["GAME.csv|GAME.nfg"],
  flags: {
    gap: { value: "G", description: "the gap to reach; without it, or with 0, the linear programme is solved" },
    concept: {
      value: "correlated|coarse",
      description: "for a .nfg file, the kind of equilibrium; correlated by default"
    },
    decimal: tableFlags.decimal,
    "first-row": { value: "names|payoffs", description: "what a table's first row holds, if it is numbers" },
    "first-column": { value: "names|payoffs", description: "what its first column holds, if it is numbers" }
  },
  run: (invocation) => (/\.nfg$/i.test(invocation.operands[0]) ? generalSum : zeroSum)(invocation)
}
