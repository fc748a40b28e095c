import { ref, watch, type InjectionKey, type Ref } from 'vue'
import { call, request, useTask, type Task } from './api'
import { download } from './browser'
import type { SessionInfo } from './types'

const pageSize = 100

export interface Conversations {
  list: Ref<SessionInfo[]>
  search: Ref<string>
  hasMore: Ref<boolean>
  task: Task
  refresh: () => Promise<boolean>
  more: () => Promise<boolean>
  rename: (id: string, title: string) => Promise<boolean>
  remove: (id: string) => Promise<boolean>
  titleOf: (id: string) => string | undefined
}

export const conversationsKey: InjectionKey<Conversations> = Symbol()

/** The person's stored conversations with one agent. */
export function useConversations(agent: string): Conversations {
  const list = ref<SessionInfo[]>([])
  const titles = ref(new Map<string, string>()) // also of those that a search hides
  const search = ref('')
  const hasMore = ref(false)
  const task = useTask()
  let limit = pageSize
  let reads = 0

  async function read(): Promise<void> {
    const mine = ++reads
    const found = await call<SessionInfo[]>('GET', `sessions?${new URLSearchParams({ agent, search: search.value, limit: `${limit + 1}` })}`)
    if (mine !== reads) return
    hasMore.value = found.length > limit
    list.value = found.slice(0, limit)
    for (const session of found) titles.value.set(session.id, session.title)
  }
  const refresh = (): Promise<boolean> => task.attempt(read)
  const change = (method: string, id: string, body?: unknown): Promise<boolean> => task.attempt(() => call(method, `sessions/${id}`, body).then(read))

  watch(search, refresh, { immediate: true })
  return {
    list,
    search,
    hasMore,
    task,
    refresh,
    more: () => {
      limit += pageSize
      return refresh()
    },
    rename: (id, title) => change('PATCH', id, { title }),
    remove: (id) => change('DELETE', id),
    titleOf: (id) => titles.value.get(id),
  }
}

export async function exportMarkdown(id: string, title: string): Promise<void> {
  download(title, 'md', await (await request('GET', `sessions/${id}/markdown`)).blob())
}

export async function exportTestCase(id: string, title: string): Promise<void> {
  download(title, 'yaml', await (await request('GET', `sessions/${id}/test-case`)).blob())
}
