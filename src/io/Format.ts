export type Format = "csv" | "parquet"

/** For a caller that is given only a path. */
export const formatOf = (path: string): Format => (/\.(parquet|parq|pq)$/i.test(path) ? "parquet" : "csv")
