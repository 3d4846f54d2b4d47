/** Good strategies. Nothing here is trusted: whatever it finds, the sensitivity is computed afresh. */
import { atOnce } from "../effects/Steps.ts"
import { requireInteger } from "../numeric/InvalidParameter.ts"
import { minimise } from "./Lbfgs.ts"
import { type FullSchedule, type Schedule, scheduleOf } from "../numeric/Schedule.ts"
import { inverse, type Strategy } from "./Toeplitz.ts"

const descend = (
  point: Float64Array,
  evaluate: (point: Float64Array, gradient: Float64Array) => number,
  tolerance: number
): void => {
  atOnce(minimise({ evaluate }, point, { iterations: 300, tolerance, stride: 1 }))
}

/**
 * The square root of the matrix of running sums (Fichtenberger, Henzinger and Upadhyay, "Constant Matters"), cut to
 * `bands` coefficients. With as many bands as leaves, no Toeplitz strategy has a smaller worst deviation.
 */
export const squareRoot = (options: { readonly bands: number }): Strategy => {
  const coefficients = [1]
  for (let lag = 1; lag < requireInteger("bands", options.bands, 1, 2 ** 16); lag++)
    coefficients.push(coefficients[lag - 1] * (1 - 0.5 / lag))
  return { coefficients }
}

/**
 * The banded Toeplitz strategy with the least mean squared error of the running totals (McKenna, "Scaling up the Banded
 * Matrix Factorization Mechanism"). It is for rows that count at least `bands` leaves apart.
 */
export const banded = (options: { readonly leaves: number; readonly bands: number }): Strategy => {
  const { leaves } = scheduleOf(options)
  const start = squareRoot({ bands: Math.min(leaves, requireInteger("bands", options.bands)) })
  const roots = "coefficients" in start ? start.coefficients : []
  // Each coefficient is a multiple of the square root's, which puts them all on one scale.
  const strategyAt = (point: Float64Array): { coefficients: Array<number> } => ({
    coefficients: roots.map((root, lag) => (lag === 0 ? 1 : root * point[lag]))
  })
  const evaluate = (point: Float64Array, gradient: Float64Array): number => {
    const strategy = strategyAt(point)
    const { coefficients } = strategy
    const solve = inverse(strategy)
    const column = new Float64Array(leaves).map(() => solve(1))
    const error = column.reduce((sum, entry, step) => sum + (leaves - step) * entry * entry, 0)
    const norm = coefficients.reduce((sum, entry) => sum + entry * entry, 0)
    // The adjoint solves the same system backwards.
    const solveBack = inverse(strategy)
    const adjoint = new Float64Array(leaves)
    for (let step = leaves - 1; step >= 0; step--) adjoint[step] = solveBack(2 * (leaves - step) * column[step])
    for (let lag = 1; lag < roots.length; lag++) {
      let slope = 0
      for (let step = lag; step < leaves; step++) slope -= adjoint[step] * column[step - lag]
      gradient[lag] = roots[lag] * (slope / error + (2 * coefficients[lag]) / norm)
    }
    return Math.log(error * norm)
  }
  const point = new Float64Array(roots.length).fill(1)
  descend(point, evaluate, 1e-4)
  return strategyAt(point)
}

/** The sequence Σ weight × e^(−rate × t). */
type Exponentials = ReadonlyArray<{ readonly weight: number; readonly rate: number }>

/** The sum of its first `count` squares. */
const squaresOf = (terms: Exponentials, count: number): number => {
  let sum = 0
  for (const a of terms) {
    for (const b of terms) {
      const rate = a.rate + b.rate
      sum += a.weight * b.weight * (rate === 0 ? count : Math.expm1(-rate * count) / Math.expm1(-rate))
    }
  }
  return sum
}

/** The coefficients from c₁ on of Π (1 − e^−zero × x) / (1 − e^−pole × x), by partial fractions. */
const expanded = (poles: ReadonlyArray<number>, zeros: ReadonlyArray<number>): Exponentials =>
  poles.map((rate, own) => {
    const from = (other: number): number => Math.expm1(-rate) - Math.expm1(-other)
    return {
      rate,
      weight: zeros.reduce((product, zero, at) => (product * from(zero)) / (at === own ? 1 : from(poles[at])), 1)
    }
  })

/** The square of the worst deviation, in closed form, so that its cost does not grow with the leaves. */
const worstVariance = (poles: ReadonlyArray<number>, zeros: ReadonlyArray<number>, schedule: FullSchedule): number => {
  const { leaves, participations, separation } = schedule
  const column = expanded(poles, zeros)
  let sensitivity = 0
  let carried = column.map(() => 0)
  for (let time = 0; time < participations; time++) {
    const length = time === participations - 1 ? leaves - time * separation : separation
    sensitivity += (1 + column.reduce((sum, { weight }, at) => sum + weight * carried[at], 0)) ** 2
    const states = column.map(({ rate }, at) => 1 + carried[at] * Math.exp(-rate))
    sensitivity += squaresOf(
      column.map(({ weight, rate }, at) => ({ weight: weight * states[at], rate })),
      length - 1
    )
    carried = column.map(({ rate }, at) => states[at] * Math.exp(-rate * (length - 1)))
  }
  const sums = expanded(zeros, poles).map(({ weight, rate }) => ({ weight: weight / Math.expm1(-rate), rate }))
  const limit = 1 - sums.reduce((sum, { weight }) => sum + weight, 0)
  return sensitivity * squaresOf([...sums, { weight: limit, rate: 0 }], leaves)
}

/** Beyond this many, participations are searched for as if the schedule were shorter. */
const maxSearchedParticipations = 256

/**
 * The buffered Toeplitz strategy with the least worst deviation (Dvijotham, McMahan, Pillutla, Steinke and Thakurta,
 * "Efficient and Near-Optimal Noise Generation for Streaming Differential Privacy"). By default it has a buffer for each
 * factor of 16 in the leaves, and one more.
 */
export const buffered = (options: Schedule & { readonly buffers?: number }): Strategy => {
  const whole = scheduleOf(options)
  const participations = Math.min(whole.participations, maxSearchedParticipations)
  const schedule =
    participations < whole.participations
      ? { ...whole, participations, leaves: participations * whole.separation }
      : whole
  const count = requireInteger("buffers", options.buffers ?? 1 + Math.ceil(Math.log2(whole.leaves) / 4), 1, 12)
  // The rates rise by turns from pole to zero, which keeps every weight positive.
  const ratesAt = (point: Float64Array): readonly [ReadonlyArray<number>, ReadonlyArray<number>] => {
    let logarithm = point[0]
    const rates = Array.from(point, (gap, at) => Math.exp(at === 0 ? logarithm : (logarithm += Math.exp(gap))))
    return [rates.filter((_, at) => at % 2 === 0), rates.filter((_, at) => at % 2 === 1)]
  }
  const valueAt = (point: Float64Array): number => Math.log(worstVariance(...ratesAt(point), schedule))
  const evaluate = (point: Float64Array, gradient: Float64Array): number => {
    const value = valueAt(point)
    point.forEach((own, at) => {
      gradient[at] = (valueAt(point.with(at, own + 1e-5)) - value) / 1e-5
    })
    return value
  }
  const span = participations > 1 ? schedule.separation : schedule.leaves
  const point = new Float64Array(2 * count)
    .fill(Math.log(Math.log(4 * span) / (2 * count - 0.5)))
    .with(0, -Math.log(2 * span))
  descend(point, evaluate, 1e-6)
  return { buffers: expanded(...ratesAt(point)).map(({ weight, rate }) => ({ weight, decay: Math.exp(-rate) })) }
}

const strategies = new Map<string, Strategy>()

/** The search takes milliseconds, and an audit opens the same totals many thousands of times. */
export const defaultStrategy = (schedule: FullSchedule): Strategy => {
  const key = JSON.stringify(schedule)
  const strategy = strategies.get(key) ?? buffered(schedule)
  if (strategies.size === 256) strategies.clear()
  strategies.set(key, strategy)
  return strategy
}
