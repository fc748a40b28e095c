import type { Block } from './types'

export function count(n: number, noun: string): string {
  return `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`
}

export function duration(nanoseconds: number): string {
  const ms = nanoseconds / 1e6
  if (ms < 999.5) return `${Math.max(1, Math.round(ms))} ms`
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`
  return `${Math.floor(ms / 60_000)} min ${Math.floor((ms % 60_000) / 1000)} s`
}

/** Has enough digits that a small amount is not zero. */
export function dollars(amount: number): string {
  if (amount > 0 && amount < 0.0001) return '<$0.0001'
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`
}

/** The server's messages start in lower case, so that they can be joined. */
export function sentence(text: string): string {
  return text.replace(/^[a-z](?=[a-z]*[ :])/, (first) => first.toUpperCase())
}

export function textOf(blocks?: Block[] | null, kind = 'text'): string {
  return (blocks ?? []).map((block) => (block.kind === kind ? (block.text ?? '') : '')).join('')
}

/** A tool's arguments as text, the longest first: that is the query or command. */
export function argumentsOf(input: unknown): { name: string; text: string }[] {
  return Object.entries(input && typeof input === 'object' ? input : { input })
    .map(([name, value]) => ({ name, text: typeof value === 'string' ? value : JSON.stringify(value) }))
    .sort((a, b) => Number(isSQL(b.text)) - Number(isSQL(a.text)) || b.text.length - a.text.length)
}

export function isSQL(text: string): boolean {
  return /^\s*(?:--.*\n\s*)*(?:select|with)\s/i.test(text)
}

export function period(time: string, now = new Date()): string {
  const days = Math.round((new Date(now).setHours(0, 0, 0, 0) - new Date(time).setHours(0, 0, 0, 0)) / 86_400_000)
  if (days < 1) return 'Today'
  if (days < 2) return 'Yesterday'
  return days < 7 ? 'This past week' : new Date(time).toLocaleDateString('en', { month: 'long', year: 'numeric' })
}
