/**
 * Tree aggregation, after the binary mechanism of Chan, Shi and Song, "Private and Continual Release of Statistics".
 *
 * Proof: closing leaf t releases one node, the sum of the leaves after t & (t − 1), with fresh noise. A leaf lies in
 * at most m = ⌊log₂ leaves⌋ + 1 nodes, and a neighbour changes one leaf. So all that is released is m adaptively
 * composed mechanisms of one noise level: one release of m times the L1 sensitivity, or √m times the L2. Every running
 * total is a sum of released nodes.
 */
import type { Budget } from "../../grades/Grade.ts"
import * as Integers from "../../noise/Integers.ts"
import { requireInteger } from "../../numeric/InvalidParameter.ts"
import { ofTree, type TreeNoise } from "../../reports/RunningNoise.ts"
import type { AnyStatistic } from "../query/Aggregate.ts"
import { noiseFor } from "./Additive.ts"
import { counted, requireAdditive, type RunningDesign } from "./RunningDesign.ts"

const copied = (from: Float64Array, into: Float64Array): Float64Array => {
  for (let cell = 0; cell < into.length; cell++) into[cell] = from[cell]
  return into
}

/** The exact sum, in place while doubles hold it: a tree may have a leaf for each of millions of users. */
const accumulate = (sum: Integers.Integers, term: Integers.Integers): Integers.Integers => {
  if (!(sum instanceof Float64Array && term instanceof Float64Array)) return Integers.add(sum, term)
  for (let cell = 0; cell < sum.length; cell++)
    if (Math.abs(sum[cell] + term[cell]) >= 2 ** 53) return Integers.add(sum, term)
  for (let cell = 0; cell < sum.length; cell++) sum[cell] += term[cell]
  return sum
}

export const designTree = <Row, Out>(
  statistic: AnyStatistic<Row, Out>,
  budget: Budget,
  leafCount: number
): RunningDesign<Out, TreeNoise> => {
  const leaves = requireInteger("leaves", leafCount, 1, 2 ** 31 - 1)
  const levels = 32 - Math.clz32(leaves)
  requireAdditive(statistic)
  const { sensitivity, grid, size } = statistic
  const { cost, calibrate } = noiseFor(budget)
  const { noise, scale, perturb } = calibrate({
    l1: sensitivity.l1 * levels,
    l2: sensitivity.l2 * Math.sqrt(levels) * (1 + 2 ** -50),
    coordinates: sensitivity.coordinates * levels
  })
  return {
    event: {
      _tag: "Release",
      label: `tree of ${leaves} leaves over ${statistic.label}`,
      noise,
      grid,
      cost,
      assumptions: statistic.assumptions
    },
    noise: ofTree(statistic, leaves, levels, { noise, scale }),
    instantiate: (sampler) => {
      // Indexed by level: the exact sum of the last node there, and the noisy running total at its end.
      const exact: Array<Integers.Integers> = []
      const running: Array<Float64Array> = []
      const buffers: Array<Float64Array> = []
      const levelOf = (time: number): number => 31 - Math.clz32(time & -time)
      return counted(leaves, (leaf, time) => {
        const level = levelOf(time)
        let node = leaf instanceof Float64Array ? copied(leaf, (buffers[level] ??= new Float64Array(size))) : leaf
        for (let lower = 0; lower < level; lower++) node = accumulate(node, exact[lower])
        const total = perturb(node, sampler)
        const earlier = time & (time - 1)
        if (earlier > 0) {
          const before = running[levelOf(earlier)]
          for (let cell = 0; cell < size; cell++) total[cell] += before[cell]
        }
        exact[level] = node
        copied(total, (running[level] ??= new Float64Array(size)))
        for (let cell = 0; cell < size; cell++) total[cell] *= grid
        return statistic.shape(total)
      })
    }
  }
}
