<script setup lang="ts">
import { computed, inject } from 'vue'
import icon from '../icon.svg'
import { call, info, loadInfo } from '../lib/api'
import { conversationsKey } from '../lib/conversations'
import { period } from '../lib/format'
import { go, href, route } from '../lib/route'
import type { Agent, SessionInfo } from '../lib/types'
import AppIcon from './AppIcon.vue'
import ConversationRow from './ConversationRow.vue'
import ProblemNote from './ProblemNote.vue'
import ThemeButton from './ThemeButton.vue'

const props = defineProps<{ agent: Agent }>()
const { list, search, hasMore, more, task } = inject(conversationsKey)!

// Actions in a group are on the saved page, and one that only fills a browser is on none.
const pinned = computed(() => props.agent.actions?.filter((a) => !a.group && !props.agent.actions?.some((b) => b.browse === a.name)))
const periods = computed(() => {
  const byName = new Map<string, SessionInfo[]>()
  for (const session of list.value) {
    const name = period(session.updated)
    byName.set(name, [...(byName.get(name) ?? []), session])
  }
  return byName
})

const current = (is: boolean): 'page' | undefined => (is ? 'page' : undefined)
const signOut = (): Promise<boolean> => task.attempt(() => call('DELETE', 'sign-in').then(() => go()).then(loadInfo))
</script>

<template>
  <nav aria-label="Conversations and tools">
    <div class="brand row">
      <img :src="icon" alt="" width="20" height="20" />
      <strong>Ferrule</strong>
      <select v-if="info!.agents!.length > 1" class="field grow" aria-label="Agent" :value="agent.name" @change="go(($event.target as HTMLSelectElement).value)">
        <option v-for="a in info!.agents" :key="a.name">{{ a.name }}</option>
      </select>
      <span v-else class="agent clip">{{ agent.name }}</span>
    </div>
    <div class="places">
      <a :href="href(agent.name)" :aria-current="current(!route.view)"><AppIcon name="plus" />New conversation</a>
      <a v-for="action in pinned" :key="action.name" :href="href(agent.name, 'run', action.name)" :aria-current="current(route.id === action.name)">
        <AppIcon :name="action.edit ? 'console' : 'play'" />{{ action.title }}
      </a>
      <a v-if="agent.actions?.some((a) => a.group)" :href="href(agent.name, 'saved')" :aria-current="current(route.view === 'saved')"><AppIcon name="saved" />Saved queries</a>
    </div>
    <label class="search">
      <AppIcon name="search" />
      <input v-model="search" class="field" type="search" placeholder="Search conversations" aria-label="Search conversations" />
    </label>
    <div class="list">
      <ProblemNote :text="task.error.value" @retry="task.retry" />
      <template v-for="[name, sessions] in periods" :key="name">
        <p class="caption">{{ name }}</p>
        <ul :aria-label="name"><ConversationRow v-for="session in sessions" :key="session.id" :agent="agent.name" :session="session" /></ul>
      </template>
      <p v-if="!list.length && !task.busy.value && !task.error.value" class="none">{{ search ? 'Nothing matches.' : 'No conversations yet.' }}</p>
      <button v-if="hasMore" class="button quiet" @click="more">Show older</button>
    </div>
    <div class="foot row">
      <span class="grow clip muted">{{ info!.user ?? `Version ${info!.version}` }}</span>
      <ThemeButton />
      <button v-if="info!.sign_in" class="button quiet" title="Sign out" aria-label="Sign out" @click="signOut"><AppIcon name="leave" /></button>
    </div>
  </nav>
</template>

<style scoped>
nav { display: flex; flex-direction: column; width: 16rem; height: 100%; border-right: 1px solid var(--line); background: var(--side); }
.brand { flex: none; height: 3rem; padding-inline: 0.875rem; }
strong { font-size: 0.9375rem; font-weight: 600; letter-spacing: -0.01em; }
.agent { padding-left: 0.5rem; border-left: 1px solid var(--edge); color: var(--muted); line-height: 1.125; }
.places { display: grid; gap: 1px; padding: 0.125rem 0.5rem 0.75rem; }
.places a { display: flex; align-items: center; gap: 0.5625rem; height: 1.875rem; padding-inline: 0.5625rem; border-radius: 5px; color: inherit; font-size: 0.8125rem; font-weight: 500; text-decoration: none; }
.places a:hover { background: var(--hover); }
.places a[aria-current] { background: var(--accent-wash); color: var(--accent); }
.search { position: relative; margin-inline: 0.5rem; color: var(--muted); font-size: 0.8125rem; }
.search .icon { position: absolute; top: 0.5rem; left: 0.5625rem; }
.search input { width: 100%; padding-left: 1.9375rem; border-color: var(--line); color: var(--ink); }
.list { flex: 1; overflow-y: auto; padding: 0.25rem 0.5rem; }
.caption, .none { padding: 0.75rem 0.5rem 0.25rem; }
.none { color: var(--muted); font-size: 0.8125rem; }
ul { margin: 0; padding: 0; list-style: none; }
.foot { gap: 0; padding: 0.5rem 0.5rem 0.5rem 1rem; border-top: 1px solid var(--line); font-size: 0.75rem; }
</style>
