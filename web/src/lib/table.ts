import type { Cell, Table } from './types'

export interface Sort {
  column: number
  descending: boolean
}

export function isNumber(cell: Cell): cell is number | bigint {
  return typeof cell === 'number' || typeof cell === 'bigint'
}

export function cellText(cell: Cell): string {
  return cell === null || cell === undefined ? '' : typeof cell === 'object' ? JSON.stringify(cell) : String(cell)
}

/** For each column, whether it has numbers and nothing else. */
export function numericColumns(table: Table): boolean[] {
  const rows = table.rows ?? []
  return table.columns.map((_, c) => rows.some((row) => isNumber(row[c])) && rows.every((row) => row[c] === null || isNumber(row[c])))
}

/** The indexes of the rows in order. Names sort naturally, so eth2 is before eth10, and empty cells are last. */
export function sorted(rows: Cell[][], sort?: Sort): number[] {
  const indexes = rows.map((_, r) => r)
  if (!sort) return indexes
  const cells = rows.map((row) => row[sort.column])
  const keys = cells.every((cell) => cell === null || isNumber(cell)) ? cells : cells.map((cell) => (cell === null ? null : naturalKey(cellText(cell))))
  const sign = sort.descending ? -1 : 1
  return indexes.sort((i, j) => {
    const a = keys[i]
    const b = keys[j]
    if (a === b) return 0
    if (a === null || b === null) return a === null ? 1 : -1
    return a < b ? -sign : sign
  })
}

/** Puts each number's length before it, and drops case and accents. A collator is many times slower. */
function naturalKey(text: string): string {
  const plain = /^[ -~]*$/.test(text) ? text : text.normalize('NFD').replace(/\p{M}/gu, '')
  return plain.toLowerCase().replace(/0*(\d+)/g, (_, digits: string) => `0${String.fromCharCode(digits.length)}${digits}`)
}

/** Text that a spreadsheet would take for a formula gets a leading apostrophe. */
export function toCSV(columns: string[], rows: Cell[][]): string {
  const field = (cell: Cell): string => {
    const text = !isNumber(cell) && /^\s*[=+\-@]|^[\t\r]/.test(cellText(cell)) ? `'${cellText(cell)}` : cellText(cell)
    return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
  }
  return [columns, ...rows].map((row) => `${row.map(field).join(',')}\r\n`).join('')
}

/** The columns that are worth a chart: numbers, other than IDs, beside something to label them. */
export function measures(table: Table): number[] {
  if (table.columns.length < 2 || (table.rows?.length ?? 0) < 2) return []
  const numeric = numericColumns(table)
  const labelled = numeric.includes(false)
  return table.columns.flatMap((name, c) => (numeric[c] && (labelled || c > 0) && !/(^|_)id$/i.test(name) ? [c] : []))
}
