import { dollars, duration } from '../lib/format'

export type Status = 'passed' | 'failed' | 'ungraded' | 'not_run'

export interface Metric {
  metric_name: string
  score: number
  threshold: number | null
  passed: boolean
  reasoning?: string
  error?: string
}

export interface Turn {
  turn_index: number
  input: string
  response: string
  ground_truth?: string
  skipped: boolean
  tool_invocations: { name: string; args: unknown; result: string; error?: string; denied?: boolean }[]
  metric_results: Metric[]
  errors: string[]
  failures: string[]
}

export interface Spend {
  cost_usd: number
  unpriced?: boolean
}

export interface Attempt extends Spend {
  test_name: string
  attempt: number
  status: Status
  execution_time_ms: number
  turns: Turn[]
}

export interface Summary extends Spend {
  total_tests: number
  passed: number
  errors: number
  pass_rate: number
  pass_rate_interval: [number, number]
  wall_time_ms: number
  average_scores: Record<string, number>
  denied_tools?: Record<string, string>
}

/** In the list of runs, results is null. */
export interface Run {
  id: string
  report: { model: string; timestamp: string; repeat: number; replayed?: boolean; summary: Summary; results: Attempt[] | null }
  metadata: { prompt_version: { version: string }; git_commit?: string }
}

export interface Comparison {
  regressed: boolean
  verdict: string
  changes: { name: string; kind: string }[]
}

export function when(run: Run): string {
  return new Date(run.report.timestamp).toLocaleString('en', { month: 'short', day: 'numeric', hour: '2-digit', minute: '2-digit', second: '2-digit', hour12: false })
}

export function percent(rate: number): string {
  return `${Number(rate.toFixed(1))}%`
}

export function cost(spend: Spend): string {
  if (!spend.unpriced) return dollars(spend.cost_usd)
  return spend.cost_usd ? `at least ${dollars(spend.cost_usd)}` : 'cost unknown'
}

export function time(ms: number): string {
  return duration(ms * 1e6)
}

export function byCase(run: Run): Map<string, Attempt[]> {
  const cases = new Map<string, Attempt[]>()
  for (const attempt of run.report.results ?? []) cases.set(attempt.test_name, [...(cases.get(attempt.test_name) ?? []), attempt])
  return cases
}
