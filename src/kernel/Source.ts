/** Sources: private data, sealed with the ledger that every release from it is charged to. */
export type { LedgerStore, Receipt } from "./source/Ledger.ts"
export type { OpenError, Options, Source } from "./source/Sealed.ts"
export { fromRows, receipts, release, remaining, spent } from "./source/Sealed.ts"
export { day } from "../text/Day.ts"
export { type CsvRow, type FileSource, fileLedger, fromCsv, fromParquet, ledgerBudget } from "./source/Files.ts"
export { fromStream, type MemoryOptions } from "./source/Stream.ts"
export type { CsvOptions } from "../files/csv/Options.ts"
