import fc from "fast-check"
import { expect, it } from "vitest"
import { Environment, SeededRandom } from "epsilonic/learning"
import { featureMap } from "../../src/learning/linear/FeatureMap.ts"
import { PastBonuses } from "../../src/learning/linear/PastBonuses.ts"
import { ValueIteration } from "../../src/learning/linear/ValueIteration.ts"
import { Cholesky } from "../../src/maths/Matrix.ts"

it("skipping actions by their past bonuses changes no action and no value, also among ties", () => {
  const [states, actions, dimension] = [3, 6, 4]
  fc.assert(
    fc.property(fc.nat(), fc.constantFrom(0, 0.3), fc.constantFrom(0, 0.5), (seed, bonus, deviation) => {
      const random = new SeededRandom(seed)
      const drawn = Environment.randomLinearMdp({ states, actions, dimension, steps: 1, seed }).problem
      const problem = { ...drawn, features: (state, action) => drawn.features(state, action % 4) }
      const features = featureMap(problem)
      const gram = new Cholesky(dimension)
      const past = new PastBonuses(states, actions)
      const weights = new Float64Array(dimension)
      for (let samples = 0; samples < 200; samples++) {
        const estimate = { gram, weights, bonus, sampling: { deviation, samples } }
        const [plain, quick] = [estimate, { ...estimate, past }].map((fit) => {
          const stage = new ValueIteration(features, problem).fit(fit)
          return [0, 1, 2].flatMap((state) => [stage.act(state), stage.value(state)])
        })
        expect(quick).toEqual(plain)
        gram.update(features.at(0, plain[0]))
        weights[random.below(dimension)] += (random.uniform() - 0.5) / (samples + 2)
      }
    }),
    { numRuns: 30 }
  )
})
