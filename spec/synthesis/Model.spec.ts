import fc from "fast-check"
import { expect, it } from "vitest"
import { atOnce } from "../../src/effects/Steps.ts"
import { dot } from "../../src/maths/Matrix.ts"
import { SeededRandom } from "../../src/maths/SeededRandom.ts"
import { l1Distance, project, scale, subsets, sum, sumInto, union } from "../../src/synthesis/model/Factor.ts"
import { fit } from "../../src/synthesis/model/Fit.ts"
import { junctionTree, maximalCliques } from "../../src/synthesis/model/JunctionTree.ts"
import { Model } from "../../src/synthesis/model/Model.ts"
import { predictor } from "../../src/synthesis/model/Prediction.ts"
import { Preconditioner } from "../../src/synthesis/model/Preconditioner.ts"
import { Propagation } from "../../src/synthesis/model/Propagation.ts"
import { cellsOfRows, generate } from "../../src/synthesis/model/Rows.ts"
import { cellsIn, coarsening, exact } from "../../src/synthesis/model/Shape.ts"
import { Structure } from "../../src/synthesis/model/Structure.ts"
import { termsFor } from "../../src/synthesis/model/Terms.ts"
import { trendsOf } from "../../src/synthesis/model/Trends.ts"

const sizes = [2, 3, 11, 2, 1, 3, 2]
const all = [...sizes.keys()]
const shapeOf = (sizes) => ({
  sizes,
  ordered: sizes.map(() => true),
  endsInMissing: sizes.map((size) => size % 2 === 1)
})
const shape = shapeOf(sizes)
const fitted = (shape, measurements, iterations, from?) => {
  const structure = new Structure(
    shape.sizes,
    measurements.map(({ columns }) => columns)
  )
  return atOnce(fit({ shape, structure, allowed: [], measurements }, { passes: 4, iterations, tolerance: 0.5 }, from))
}
const anySets = fc.array(fc.subarray(all, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 7 })

/** A model with random parameters, and its whole distribution by brute force. */
const modelOf = (sets: Array<Array<number>>, seed: number) => {
  const random = new SeededRandom(seed)
  const [tree, terms] = [junctionTree(sizes, maximalCliques(sizes, sets)), termsFor(shape, sets.map(exact))]
  const network = new Propagation(shape, tree, terms)
  const parameters = network.probabilities.map(() => 0.7 * random.normal())
  network.calibrate(parameters)
  const maps = terms.map((grid) => coarsening(shape, exact(all), grid))
  const weights = Float64Array.from(maps[0], (_, cell) =>
    Math.exp(maps.reduce((total, map, term) => total + network.slice(parameters, term)[map[cell]], 0))
  )
  const model = new Model(
    shape,
    tree,
    tree.map((_, clique) => network.clique(clique)),
    1
  )
  return { random, network, parameters, model, joint: { columns: all, values: scale(weights, 1 / sum(weights)) } }
}

it("gives any marginal as enumeration does", () => {
  const asked = fc.array(fc.shuffledSubarray(all, { maxLength: 4 }), { minLength: 8, maxLength: 8 })
  const agrees = (sets, seed, queries) => {
    const { model, joint } = modelOf(sets, seed)
    return queries.every((columns) => l1Distance(model.counts(columns), project(sizes, joint, columns).values) < 1e-10)
  }
  fc.assert(fc.property(anySets, fc.nat(), asked, agrees), { seed: 1, numRuns: 150 })
})

it("pulls gradients back as finite differences do", () => {
  const agrees = (sets, seed) => {
    const { random, network, parameters } = modelOf(sets, seed)
    const [weights, direction] = [0, 1].map(() => parameters.map(() => random.normal()))
    const gradient = weights.slice()
    network.pullBack(gradient)
    const [ahead, behind] = [1e-5, -1e-5].map((step) => {
      network.calibrate(parameters.map((value, at) => value + step * direction[at]))
      return dot(weights, network.probabilities)
    })
    return Math.abs((ahead - behind) / 2e-5 - dot(gradient, direction)) < 1e-6
  }
  fc.assert(fc.property(anySets, fc.nat(), agrees), { seed: 1, numRuns: 50 })
})

const cycle = [[0, 1], [1, 2], [2, 5], [0, 5], [3, 6], [4]]

it("recovers a model from nearly exact marginals", () => {
  const { joint } = modelOf(cycle, 1)
  const measurements = cycle.map((columns) => ({
    ...exact(columns),
    counts: scale(project(sizes, joint, columns).values, 1e6),
    deviation: 10
  }))
  const { model } = fitted(shape, measurements, 100)
  expect(model.total).toBeCloseTo(1e6, 3)
  expect(l1Distance(scale(model.counts(all), 1e-6), joint.values)).toBeLessThan(0.005)
})

it("keeps the small values of a column that one value dominates", () => {
  const random = new SeededRandom(3)
  const truth = new Float64Array(100).map((_, code) => (code === 0 ? 45_000 : code % 16 === 7 ? 600 : 0))
  const skewed = shapeOf([100])
  const crushed = truth.map((_, code) => (code === 0 ? 45_000 : 0))
  const from = fitted(skewed, [{ ...exact([0]), counts: crushed, deviation: 1e-3 }], 50)
  for (let run = 0; run < 20; run++) {
    const measurement = { ...exact([0]), counts: truth.map((count) => count + 75 * random.normal()), deviation: 75 }
    const { model } = fitted(skewed, [measurement], 50, run % 2 ? from : undefined)
    expect(Math.min(...model.counts([0]).filter((_, code) => truth[code] > 0))).toBeGreaterThan(200)
  }
})

it("makes rows with less noise than independent draws", () => {
  const { model, joint, random } = modelOf(cycle, 2)
  const count = 20_000
  const codes = generate(model, count, random)
  const drawn = new Float64Array(joint.values.length)
  for (let row = 0; row < count; row++) drawn[random.categorical(joint.values)] += 1 / count
  const spread = new Float64Array(joint.values.length)
  for (const cell of cellsOfRows(sizes, codes, all)) spread[cell] += 1 / count
  const errorOf = (values: Float64Array) =>
    [...subsets(all, 3)].reduce(
      (total, set) =>
        total + l1Distance(project(sizes, { columns: all, values }, union(set)).values, model.counts(set)),
      0
    )
  expect(errorOf(spread)).toBeLessThan(0.5 * errorOf(drawn))
})

it("predicts a triple whose columns share no clique from its pairs", () => {
  const { model } = modelOf(
    [
      [0, 1],
      [1, 2],
      [2, 3],
      [3, 5]
    ],
    4
  )
  const triple = [0, 2, 5]
  const [first, others] = [model.counts([0]), model.counts([2, 5])]
  const apart = Float64Array.from([...first].flatMap((share) => [...others].map((other) => share * other)))
  const errorOf = (counts) => l1Distance(counts, model.counts(triple))
  expect(errorOf(predictor(model)(exact(triple)))).toBeLessThan(errorOf(apart) / 20)
})

it("keeps a wide pair as a link only while it lies on no cycle", () => {
  const wide = [200, 200, 2, 3]
  const chain = new Structure(wide, [
    [0, 1],
    [0, 2],
    [1, 3]
  ])
  expect([chain.links, chain.cells]).toEqual([[[0, 1]], 400 + 600])
  expect([chain.with([1, 2]).links, chain.with([1, 2]).cells]).toEqual([[], 80_000 + 600])
  expect([chain.addedCells([1, 2], 1e6), chain.addedCells([1, 2], 5e4)]).toEqual([79_600, Infinity])
  expect(new Structure(wide, [[0, 1]], [[0, 1]]).links).toEqual([])
})

it("answers and draws across links as their whole tables would", () => {
  // Columns 1 and 3 each hang from the wide column 2, in blocks and in cells that stand out.
  const wide = shapeOf([2, 45, 250, 41])
  const random = new SeededRandom(5)
  const truth = new Float64Array(2 * 45 * 250 * 41)
  for (let row = 0; row < 50_000; row++) {
    const hub = random.below(250)
    const [near, far] = [Math.floor((hub + random.below(100)) / 8), row % 3 ? (hub * 7) % 41 : random.below(41)]
    truth[((Number(near + random.below(20) > 30) * 45 + near) * 250 + hub) * 41 + far]++
  }
  const whole = exact([0, 1, 2, 3])
  const on = (values, grid) => sumInto(new Float64Array(cellsIn(wide, grid)), coarsening(wide, whole, grid), values)
  const measured = (grid) => ({
    ...grid,
    counts: on(truth, grid).map((count) => count + 5 * random.normal()),
    deviation: 5
  })
  const singles = whole.columns.map((column) => measured(exact([column])))
  const joint = [exact([0, 1]), { columns: [1, 2], widths: [3, 9] }, exact([2, 3])].map(measured)
  const { model } = fitted(wide, [...singles, ...joint], 50, fitted(wide, singles, 50))
  expect(model.tables.filter((table) => "blocks" in table)).toHaveLength(2)

  const counts = model.counts(whole.columns)
  for (const grid of [
    exact([3, 0]),
    exact([2, 1]),
    exact([2]),
    { columns: [2, 3], widths: [27, 3] },
    { columns: [0, 3], widths: [1, 9] }
  ]) {
    expect(l1Distance(model.countsOn(grid), on(counts, grid))).toBeLessThan(0.1)
  }
  const drawn = new Float64Array(truth.length)
  for (const cell of cellsOfRows(wide.sizes, generate(model, 50_000, random), whole.columns)) drawn[cell]++
  for (const grid of [exact([0, 1]), { columns: [1, 2], widths: [3, 9] }, { columns: [2, 3], widths: [3, 1] }]) {
    expect(l1Distance(on(drawn, grid), on(counts, grid))).toBeLessThan(2500)
    expect(l1Distance(on(counts, grid), on(truth, grid))).toBeLessThan(8000)
  }
})

it("preconditions with a symmetric and positive definite map", () => {
  const holds = (sets, seed) => {
    const { random, network, parameters } = modelOf(sets, seed)
    const terms = termsFor(shape, sets.map(exact))
    const trends = trendsOf(shape, terms, (grid) => new Float64Array(cellsIn(shape, grid)).fill(1))
    const preconditioner = new Preconditioner(shape, terms, network, 0.01)
    terms.forEach((_, term) =>
      preconditioner.follow(term, 0.1 + random.uniform(), trends[term], 1e4, network.slice(parameters, term))
    )
    const [a, b] = [0, 1].map(() => parameters.map(() => random.normal()))
    const [ofA, ofB] = [a.slice(), b.slice()]
    preconditioner.apply(ofA)
    preconditioner.apply(ofB)
    return dot(a, ofA) > 0 && Math.abs(dot(a, ofB) - dot(b, ofA)) < 1e-9 * dot(a, ofA)
  }
  fc.assert(fc.property(anySets, fc.nat(), holds), { seed: 1, numRuns: 50 })
})

it("fits a smooth pair in a hundred steps about as it does in thousands", () => {
  const random = new SeededRandom(5)
  const counts = new Float64Array(900).map((_, cell) => {
    const [a, b] = [Math.floor(cell / 30) - 14, (cell % 30) - 16]
    return 80 * Math.exp(-(a * a - 1.6 * a * b + b * b) / 12) + 10 * random.normal()
  })
  const [brief, long] = [25, 1000].map((iterations) => {
    const evidence = { shape: shapeOf([30, 30]), structure: new Structure([30, 30], [[0, 1]]), allowed: [] }
    const measurements = [{ ...exact([0, 1]), counts, deviation: 10 }]
    return atOnce(fit({ ...evidence, measurements }, { passes: 4, iterations, tolerance: 1e-3 })).model
  })
  expect(l1Distance(brief.counts([0, 1]), long.counts([0, 1])) / long.total).toBeLessThan(0.04)
})
