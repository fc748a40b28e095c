import { ref, shallowRef, type Ref } from 'vue'
import type { Action, ActionResult, Agent, Info } from './types'

/** What the server says of itself. It has no agents until the person signs in. */
export const info = shallowRef<Info>()

export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message)
  }
}

export async function loadInfo(): Promise<void> {
  info.value = await call<Info>('GET', 'info')
}

export async function request(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
  let response: Response
  try {
    response = await fetch(`api/${path}`, { method, signal, body: JSON.stringify(body), headers: { 'Content-Type': 'application/json' } })
  } catch (error) {
    throw signal?.aborted ? error : new ApiError('offline', 'the Ferrule server cannot be reached')
  }
  if (response.ok) return response
  const refusal = await response.json().catch(() => ({ code: 'offline', message: `the server answered ${response.status}` }))
  if (refusal.code === 'unauthorized' && info.value?.agents) await loadInfo()
  throw new ApiError(refusal.code, refusal.message)
}

export async function call<T = void>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const text = await (await request(method, path, body, signal)).text()
  return (text ? parse(text) : undefined) as T
}

/** Parses JSON, and keeps whole numbers that a float would round as bigints. */
function parse(text: string): unknown {
  if (!/[[,:]-?\d{16,}[\],}]/.test(text)) return JSON.parse(text) // a reviver is several times slower
  return JSON.parse(text, (_, value, context?: { source?: string }) =>
    typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? '') ? BigInt(context!.source!) : value,
  )
}

export function runAction(agent: Agent, action: Pick<Action, 'name'>, text?: string, signal?: AbortSignal): Promise<ActionResult> {
  return call('POST', `agents/${encodeURIComponent(agent.name)}/actions/${encodeURIComponent(action.name)}`, { text }, signal)
}

export interface Task {
  busy: Ref<boolean>
  error: Ref<string>
  /** Does the work, and reports whether it succeeded. */
  attempt: (work: () => Promise<unknown>) => Promise<boolean>
  retry: () => Promise<boolean>
}

/** Tracks work that can fail. Only the latest attempt sets the state. */
export function useTask(): Task {
  const busy = ref(false)
  const error = ref('')
  let attempts = 0
  let last: () => Promise<unknown> = async () => {}

  async function attempt(work: () => Promise<unknown>): Promise<boolean> {
    const mine = ++attempts
    last = work
    busy.value = true
    error.value = ''
    try {
      await work()
      return true
    } catch (cause) {
      const { name, message } = cause as Error
      if (mine === attempts && name !== 'AbortError') error.value = message
      return false
    } finally {
      if (mine === attempts) busy.value = false
    }
  }
  return { busy, error, attempt, retry: () => attempt(last) }
}
