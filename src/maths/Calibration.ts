/** The least noise that meets a target. */
const range = { least: 1e-30, most: 1e30 }
const tolerance = 1e-6

/**
 * The least noise, to 8 digits, at which `epsilonAt` is at most `target`, or undefined if there is none. The result
 * has itself been checked. Steps are secants on logarithmic scales, where ε is nearly a straight line.
 */
export const leastNoise = (epsilonAt: (noise: number) => number, target: number, start = 1): number | undefined => {
  let [tooLittle, enough] = [0, Infinity]
  let previous: { readonly noise: number; readonly excess: number } | undefined
  for (let noise = start, round = 0; ; round++) {
    const epsilon = epsilonAt(noise)
    if (epsilon <= target) enough = noise
    else tooLittle = noise
    const isClose = epsilon <= target && epsilon >= target * (1 - tolerance)
    if (isClose || tooLittle >= enough * (1 - tolerance) || enough <= range.least) return enough
    if (tooLittle >= range.most) return undefined
    // The aim is the middle of the band that is close enough.
    const excess = Math.log(epsilon / target) + tolerance / 2
    const slope = previous ? (excess - previous.excess) / Math.log(noise / previous.noise) : -1.5
    const secant = noise * Math.exp(Math.max(-7, Math.min(7, -excess / slope)))
    const fallback = enough === Infinity ? 16 * noise : tooLittle === 0 ? noise / 16 : Math.sqrt(tooLittle * enough)
    const next = Number(secant.toPrecision(8))
    previous = { noise, excess }
    noise =
      next > tooLittle && next < enough && (round < 10 || round % 2 === 0) ? next : Number(fallback.toPrecision(8))
  }
}
