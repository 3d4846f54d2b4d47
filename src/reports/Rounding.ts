/** How far a query's rounding can move its answer. Only stated errors rest on it: sensitivities allow for their own. */

/** In steps of the grid: once, and for each value. */
export interface Rounding {
  readonly once: number
  readonly perValue: number
}

/** The public facts of a query that its error depends on. */
export interface Rounded {
  readonly size: number
  readonly grid: number
  readonly rounding?: Rounding | undefined
}

/** How far rounding can move an entry of a query, in its own units. */
export const roundingOf = ({ rounding, grid }: Rounded, values: number): number =>
  rounding ? grid * (rounding.once + values * rounding.perValue) : 0

/** After a step that enlarges errors by `factor`, and adds up to `own` itself. */
export const enlarged = ({ rounding }: Rounded, factor: number, own: number): Rounding => ({
  once: factor * (rounding?.once ?? 0) + own,
  perValue: factor * (rounding?.perValue ?? 0)
})

export const worstOf = (queries: ReadonlyArray<Rounded>): Rounding => ({
  once: queries.reduce((most, { rounding }) => Math.max(most, rounding?.once ?? 0), 0),
  perValue: queries.reduce((most, { rounding }) => Math.max(most, rounding?.perValue ?? 0), 0)
})

/** How far public numbers move when they are put on a grid. */
export const offGrid = (values: number | ArrayLike<number>, grid: number): number => {
  const all = typeof values === "number" ? [values] : values
  for (let index = 0; index < all.length; index++) if (!Number.isInteger(all[index] / grid)) return 0.5
  return 0
}
