import { onScopeDispose, reactive, ref, type Ref } from 'vue'
import { ApiError, call } from './api'
import { clearDraft, fold, type Turn } from './transcript'
import type { SessionEvent } from './types'

export interface Following {
  turns: Turn[]
  running: Ref<boolean>
  connection: Ref<'connecting' | 'live' | 'lost' | 'gone'>
  /** Follows a session from its start, or with no ID follows none. */
  follow: (id: string) => void
}

/** Keeps a session's turns up to date, through any loss of connection. */
export function useSession(): Following {
  const turns = reactive<Turn[]>([])
  const running = ref(false)
  const connection: Following['connection'] = ref('live')
  let id = ''
  let after = 0
  let failures = 0
  let source: EventSource | undefined
  let timer: number | undefined
  let queue: SessionEvent[] = []

  function drain(): void {
    for (const e of queue.splice(0)) {
      after = e.seq ?? after
      if (e.kind === 'status') {
        running.value = e.text === 'running'
        connection.value = 'live'
        failures = 0
      } else fold(turns, e)
    }
  }

  function disconnect(): void {
    source?.close()
    source = undefined
    clearTimeout(timer)
    drain()
  }

  function connect(): void {
    disconnect()
    if (!id) return
    source = new EventSource(`api/sessions/${encodeURIComponent(id)}/events?after=${after}`)
    source.onopen = () => clearDraft(turns.at(-1)) // the server sends it again from its start
    source.onmessage = (message) => {
      if (queue.push(JSON.parse(message.data)) === 1) setTimeout(drain, 25) // many deltas, one render
    }
    source.onerror = async () => {
      disconnect()
      connection.value = 'lost'
      timer = setTimeout(connect, Math.min(250 * 2 ** failures++, 4000))
      // An EventSource does not say why it failed.
      const asked = id
      const why = await call('GET', `sessions/${encodeURIComponent(id)}`).catch((error: ApiError) => error.code)
      if (why === 'not_found' && asked === id) {
        disconnect()
        connection.value = 'gone'
      }
    }
  }

  function follow(next: string): void {
    queue = []
    turns.length = after = failures = 0
    running.value = false
    connection.value = next ? 'connecting' : 'live'
    id = next
    connect()
  }

  // A browser allows six connections to a host, so tabs out of sight give theirs up.
  function onVisibility(): void {
    if (document.hidden) disconnect()
    else if (!source) connect()
  }
  document.addEventListener('visibilitychange', onVisibility)
  onScopeDispose(() => {
    document.removeEventListener('visibilitychange', onVisibility)
    disconnect()
  })
  return { turns, running, connection, follow }
}
