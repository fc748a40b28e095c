<script setup lang="ts">
import { computed, inject, onMounted, onUnmounted, ref, useTemplateRef, watch } from 'vue'
import ActionList from '../components/ActionList.vue'
import AppIcon from '../components/AppIcon.vue'
import MarkdownText from '../components/MarkdownText.vue'
import MessageBox from '../components/MessageBox.vue'
import ProblemNote from '../components/ProblemNote.vue'
import TopBar from '../components/TopBar.vue'
import TurnView from '../components/TurnView.vue'
import { call, useTask } from '../lib/api'
import { remembered } from '../lib/browser'
import { conversationsKey, exportMarkdown, exportTestCase } from '../lib/conversations'
import { go, href } from '../lib/route'
import { useStickyScroll } from '../lib/scroll'
import { useSession } from '../lib/session'
import type { Agent, Decision, Display, Message } from '../lib/types'

// No ID is a new conversation, which is stored with its first message.
const props = defineProps<{ agent: Agent; id: string }>()
const conversations = inject(conversationsKey)!
const { turns, running, connection, follow } = useSession()
const { busy, error, attempt, retry } = useTask()
const box = useTemplateRef('box')
const { atEnd, toEnd } = useStickyScroll(useTemplateRef('scroller'), useTemplateRef('content'), () => !!props.id)
const text = ref('')
/** A message that the server has yet to store. The agent's tools may take a while to start. */
const pending = ref<{ id: string; text: string }>()

const choice = remembered(`model.${props.agent.name}`, props.agent.model)
const model = computed({
  get: () => [choice.value, props.agent.model, ...props.agent.models.map((m) => m.id)].find((id) => props.agent.models.some((m) => m.id === id && m.available)) ?? '',
  set: (id) => (choice.value = id),
})
const title = computed(() => (props.id ? (conversations.titleOf(props.id) ?? turns[0]?.prompt.slice(0, 80) ?? 'Conversation') : 'New conversation'))
const idle = computed(() => !running.value && !busy.value && connection.value === 'live')
const announcement = computed(() => {
  const turn = turns.at(-1)
  if (!running.value) return turn?.results.at(-1)?.text.slice(0, 600)
  return turn?.items.some((item) => item.kind === 'ask' && !item.decision) ? 'Your approval is needed' : 'Working'
})

const path = (rest: string): string => `sessions/${encodeURIComponent(props.id)}/${rest}`
const load = (id: string, limit: number): Promise<Display> => call('GET', path(`displays/${id}?limit=${limit}`))
const reset = (): Promise<boolean> => attempt(() => call('POST', path('reset')))
const stop = (): Promise<boolean> => attempt(() => call('POST', `sessions/${encodeURIComponent(props.id || pending.value!.id)}/stop`))

async function decide(id: string, decision: Decision): Promise<void> {
  await call('POST', path(`approvals/${id}`), decision)
  focus()
}

function send(message: Message): Promise<boolean> {
  const from = props.id
  return attempt(async () => {
    const id = from || (await call<{ id: string }>('POST', 'sessions', { agent: props.agent.name })).id
    pending.value = { id, text: message.text ?? '' }
    await call('POST', `sessions/${encodeURIComponent(id)}/messages`, { ...message, model: model.value }).finally(() => (pending.value = undefined))
    // The text stays in the box until the server has stored it.
    if (!message.replace && message.text && text.value.startsWith(message.text)) text.value = text.value.slice(message.text.length)
    if (!from && !props.id) go(props.agent.name, 'chat', id)
    conversations.refresh()
    toEnd()
    focus()
  })
}

function focus(): void {
  if (matchMedia('(hover: hover)').matches) box.value?.focus() // on a phone the keyboard would cover the answer
}

function onKey(event: KeyboardEvent): void {
  if (event.key === 'Escape' && (running.value || pending.value) && (event.target as HTMLElement).matches('body, #message')) stop()
}

watch(
  () => props.id,
  (id) => {
    error.value = ''
    follow(id)
    toEnd()
    focus()
  },
  { immediate: true },
)
watch(connection, (now, before) => now === 'live' && before === 'lost' && conversations.refresh())
onMounted(() => {
  focus()
  addEventListener('keydown', onKey)
})
onUnmounted(() => removeEventListener('keydown', onKey))
</script>

<template>
  <TopBar :title="title" :note="agent.note">
    <span v-if="id && connection !== 'gone'" class="connection row" :class="connection" role="status">
      <i :class="{ pulse: connection !== 'live' }" /><span :class="{ 'wide-only': connection !== 'lost' }">{{ { live: 'Connected', connecting: 'Connecting', lost: 'Reconnecting' }[connection] }}</span>
    </span>
    <template v-if="turns.length">
      <button class="button quiet" aria-label="Reset context" title="The model forgets this conversation. The transcript stays." :disabled="!idle || !!turns.at(-1)!.reset" @click="reset">
        <AppIcon name="reset" /><span class="wide-only">Reset context</span>
      </button>
      <button class="button quiet wide-only" aria-label="Save as test" title="Download this conversation as a test case" @click="attempt(() => exportTestCase(id, title))">
        <AppIcon name="check" />Save as test
      </button>
      <button class="button quiet" aria-label="Export as Markdown" title="Export as Markdown" @click="attempt(() => exportMarkdown(id, title))">
        <AppIcon name="download" /><span class="wide-only">Export</span>
      </button>
    </template>
  </TopBar>

  <div ref="scroller" class="scroller" tabindex="0" role="region" aria-label="Conversation">
    <div ref="content" class="column" :class="id ? 'transcript' : 'welcome'">
      <template v-if="!id">
        <div>
          <h2>{{ agent.description || `Ask ${agent.name}` }}</h2>
          <p v-if="agent.actions?.some((a) => a.question)" class="muted lead">
            {{ agent.setup ? 'The questions below run saved queries, for real and with no model.' : 'Ask in your own words, or start from one of these.' }}
          </p>
        </div>
        <ActionList :agent="agent" :on-ask="agent.setup ? undefined : (question) => busy || send({ text: question })" />
      </template>
      <p v-else-if="connection === 'gone'" class="gone">This conversation does not exist, or is not yours. <a :href="href(agent.name)">Start a new one.</a></p>
      <template v-else>
        <TurnView
          v-for="(turn, i) in turns"
          :key="`${id}/${turn.seq}`"
          :turn="turn"
          :load="load"
          :models="agent.models"
          :last="i === turns.length - 1"
          :live="i === turns.length - 1 && ((running && !(pending?.text && turn.ended)) || (!turn.ended && connection !== 'live'))"
          :send="idle && !agent.setup ? send : undefined"
          :decide="decide"
        />
      </template>
    </div>
  </div>

  <div v-if="connection !== 'gone'" class="column bottom">
    <button v-if="!atEnd && turns.length" class="button latest" @click="toEnd"><AppIcon name="down" />Latest</button>
    <p v-if="pending" class="pending clip" role="status">Getting the agent’s tools ready, which can take a minute the first time: {{ pending.text }}</p>
    <ProblemNote :text="error" @retry="retry" />
    <section v-if="agent.setup" class="setup" aria-label="Connect a model">
      <h2>Connect a model to ask your own questions</h2>
      <MarkdownText :text="agent.setup" />
    </section>
    <MessageBox v-else ref="box" v-model="text" v-model:model="model" :agent="agent" :running="running || !!pending" :sending="busy" :placeholder="turns.length ? 'Ask a follow-up' : 'Ask a question'" @send="send({ text })" @stop="stop" />
  </div>
  <p class="unseen" aria-live="polite">{{ announcement }}</p>
</template>

<style scoped>
.scroller { position: relative; flex: 1; overflow-y: auto; scrollbar-gutter: stable both-edges; }
.transcript { padding-block: 0.5rem 1rem; }
.welcome { display: grid; gap: 2rem; padding-block: clamp(1.5rem, 8vh, 6rem) 1.5rem; }
.welcome h2 { max-width: 40rem; font-size: clamp(1.25rem, 3vw, 1.625rem); font-weight: 500; line-height: 1.25; letter-spacing: -0.02em; text-wrap: balance; }
.lead { margin-top: 0.5rem; font-size: 0.9375rem; }
.gone { padding-block: 3rem; text-align: center; }
.bottom { position: relative; display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.5rem; padding-bottom: clamp(0.625rem, 2vh, 1.25rem); }
.latest { position: absolute; top: -2.5rem; left: 50%; translate: -50%; box-shadow: var(--shadow); }
.pending { position: absolute; inset: auto var(--gutter) 100%; padding: 0.375rem 0.125rem; background: var(--page); color: var(--muted); font-size: 0.8125rem; }
@media (prefers-reduced-motion: no-preference) { .pending { animation: wait 0.8s; } } /* a quick start shows nothing */
@keyframes wait { from, to { visibility: hidden; } }
.setup { max-height: 38vh; overflow-y: auto; padding: 0.75rem 0.875rem; border: 1px dashed var(--edge); border-radius: 8px; background: var(--sunken); }
.setup h2 { margin-bottom: 0.25rem; font-size: 0.875rem; font-weight: 600; }
.setup .prose { font-size: 0.8125rem; }
.setup :deep(p) { max-width: none; }
.connection { gap: 0.375rem; margin-right: 0.375rem; color: var(--muted); font-size: 0.75rem; }
.connection i { width: 6px; height: 6px; border-radius: 50%; background: var(--yellow); }
.connection.live i { background: var(--good); }
.connection.lost { color: var(--warn); font-weight: 600; }
</style>
