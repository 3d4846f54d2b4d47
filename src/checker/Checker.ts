/**
 * The checker of proofs by aligning randomness (Zhang and Kifer, "LightDP"; Wang and others, "Proving Differential
 * Privacy with Shadow Execution").
 *
 * Claim: if `check` gives c, and the interpreter widens every scale by a factor s, then two lists of answers that are
 * adjacent by one step of the grid give any transcript probabilities within a factor exp(c / s) of each other.
 *
 * Proof. The transcript fixes the queries, however adaptively they were chosen, and so their differences. Group the
 * draws that give the transcript by the branches that they take. Following the certificate along those branches gives
 * whole shifts that depend on nothing else, so they translate the group. By `align`, the neighbour takes the same
 * branches on the translated draws and shows the same outputs. Different groups therefore have disjoint images, and a
 * translation changes a probability by a factor of at most exp(Σ |shift| / scale). A node's bound, plus the price of
 * what is left of the countdown, is never negative and falls at each step by at least that step's share of the sum. So
 * the sum is at most the first bound, at any length.
 *
 * With marked branches, group the draws by the step of their last marked branch and the branches from there on, and
 * shift nothing before it. Until then nothing is shown, and the distances stay within those of the `restart` node. From
 * there the argument is the same: the neighbour takes the same branches, so it has the same last marked step.
 */
import * as Rational from "../numeric/Rational.ts"
import { align, costOf, type Move, movesFrom, type Position, rootsOf, rulesOf } from "./Alignment.ts"
import { type Countdown, progressOf } from "./Countdown.ts"
import * as Range from "./Range.ts"
import { isSilent, shadowAfter } from "./Shadow.ts"
import type { Syntax } from "./Syntax.ts"

export interface Reply {
  readonly shifts: ReadonlyArray<number>
  /** The index of a node that covers the position reached. */
  readonly next: number
}

export interface Node extends Position {
  /** On the cost of all that follows. */
  readonly bound: bigint
  /** One for each of the position's moves, in their order. */
  readonly replies: ReadonlyArray<Reply>
}

export interface Certificate {
  readonly marked: ReadonlyArray<number>
  /** `price` is set aside at the start for each unit of the countdown. */
  readonly reserve: { readonly countdown: Countdown; readonly price: bigint } | undefined
  readonly nodes: ReadonlyArray<Node>
}

const containsAll = (outer: ReadonlyArray<Range.Range>, inner: ReadonlyArray<Range.Range>): boolean =>
  inner.every((range, index) => Range.contains(outer[index], range))

const covers = (node: Position, position: Position): boolean =>
  node.stage === position.stage &&
  node.phase === position.phase &&
  containsAll(node.values, position.values) &&
  containsAll(node.distances, position.distances)

/** The cost that a certificate proves, or undefined if it proves nothing. A malformed one may also throw. */
export const check = (syntax: Syntax, { marked, reserve, nodes }: Certificate): Rational.Rational | undefined => {
  const scales = [syntax.start, syntax.step, syntax.finish].flatMap((block) => block.scales)
  if (scales.some((scale) => Rational.compare(scale, Rational.zero) <= 0)) return undefined
  const rules = rulesOf(syntax, marked)
  if (reserve && (reserve.price < 0n || marked.length > 0)) return undefined
  if (marked.length > 0 && !isSilent(syntax)) return undefined

  const isAnswered = (node: Node, move: Move, { shifts, next }: Reply): boolean => {
    const reached = align(node, move, shifts)
    const progress = reserve ? progressOf(reserve.countdown, move.path) : 0n
    if (reached === undefined || progress === undefined || !covers(nodes[next], reached)) return false
    return node.bound + (reserve?.price ?? 0n) * progress >= costOf(move.path, shifts) + nodes[next].bound
  }
  const isSound = (node: Node): boolean =>
    node.bound >= 0n &&
    (node.stage !== "restart" || containsAll(node.distances, shadowAfter(syntax, node))) &&
    movesFrom(rules, node).every((move, index) => isAnswered(node, move, node.replies[index]))
  if (!nodes.every(isSound)) return undefined

  let cost = 0n
  for (const root of rootsOf(syntax, rules)) {
    const node = nodes.find((candidate) => covers(candidate, root))
    if (node === undefined) return undefined
    if (node.bound > cost) cost = node.bound
  }
  return Rational.make(cost, rules.denominator)
}

/** Scales such as 2 / ε are rounded, so a cost may pass its claim by this factor. The noise is widened to make up for it. */
export const rounding = Rational.fromDecimal(1 + 1e-12)
