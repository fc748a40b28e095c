<script setup lang="ts">
import { computed, onUnmounted, ref, shallowRef } from 'vue'
import AppIcon from '../components/AppIcon.vue'
import CodeBlock from '../components/CodeBlock.vue'
import CodeEditor from '../components/CodeEditor.vue'
import EntryBrowser from '../components/EntryBrowser.vue'
import ProblemNote from '../components/ProblemNote.vue'
import TopBar from '../components/TopBar.vue'
import DisplayCard from '../displays/DisplayCard.vue'
import { info, runAction, useTask } from '../lib/api'
import { remembered } from '../lib/browser'
import { duration } from '../lib/format'
import type { Action, ActionResult, Agent } from '../lib/types'

// An action in a group is a saved query. One outside any that takes text is a
// console, which remembers what was typed.
const props = defineProps<{ agent: Agent; action: Action }>()
const { agent, action } = props
const saved = action.edit ? String(action.input?.[action.edit] ?? '').trimEnd() : ''
const isConsole = !!action.edit && !action.group
const text = isConsole ? remembered(`console.${info.value?.user ?? ''}.${agent.name}.${action.name}`, saved) : ref(saved)
const label = computed(() => (isConsole ? 'No model' : text.value === saved ? 'Saved query · no model' : 'Edited query · no model'))

const { busy, error, attempt } = useTask()
const result = shallowRef<ActionResult & { took: number; at: number }>()
let running: AbortController | undefined

function run(): void {
  if (action.edit && !text.value.trim()) return
  running?.abort()
  const { signal } = (running = new AbortController())
  result.value = undefined // an old result must not sit under a new query
  attempt(async () => {
    const at = performance.now()
    result.value = { ...(await runAction(agent, action, text.value, signal)), at, took: (performance.now() - at) * 1e6 }
  })
}

const cancel = (): void => running?.abort()
if (text.value === saved) run()
onUnmounted(cancel)
</script>

<template>
  <TopBar :title="action.title" :note="agent.note" />
  <div class="page" :class="{ browsing: action.browse }">
    <div class="main">
      <div v-if="action.question || action.description">
        <h2 v-if="action.question">{{ action.question }}</h2>
        <p class="muted">{{ action.description }}</p>
      </div>
      <form @submit.prevent="run" @keydown.ctrl.enter.prevent="run" @keydown.meta.enter.prevent="run">
        <CodeEditor v-if="action.edit" v-model="text" :label="action.edit" />
        <div class="row controls">
          <span class="tag">{{ label }}</span>
          <span class="grow clip muted" role="status">{{ busy ? 'Running…' : result ? `Took ${duration(result.took)}` : '' }}</span>
          <span v-if="action.edit" class="muted wide-only">Ctrl+Enter</span>
          <button v-if="busy" type="button" class="button" @click="cancel"><AppIcon name="stop" />Stop</button>
          <button v-else class="button primary" :disabled="!!action.edit && !text.trim()"><AppIcon name="play" />Run</button>
        </div>
      </form>
      <ProblemNote :text="error" @retry="run" />
      <DisplayCard v-if="result?.display" :key="result.at" class="result" :display="result.display" tall />
      <CodeBlock v-else-if="result" :text="result.text" />
    </div>
    <EntryBrowser v-if="action.browse" class="browser" :agent="agent" :action="action.browse" @pick="(text = $event), run()" />
  </div>
</template>

<style scoped>
.page { display: grid; flex: 1; grid-template: minmax(0, 1fr) / minmax(0, 1fr); min-height: 0; }
.browsing { grid-template-columns: minmax(0, 1fr) 15.5rem; }
.browser { border-left: 1px solid var(--line); }
.main { display: flex; flex-direction: column; gap: 0.75rem; overflow-y: auto; padding: 1rem; }
h2 { font-size: 1.0625rem; font-weight: 600; }
form { flex: none; border: 1px solid var(--edge); border-radius: 7px; background: var(--raised); }
form:has(textarea:focus) { border-color: var(--accent); box-shadow: 0 0 0 3px var(--accent-wash); }
.controls { padding: 0.4375rem 0.5rem 0.4375rem 0.75rem; font-size: 0.75rem; }
.main > .result { flex: 0 1 auto; }
@media (max-width: 64rem) {
  .browsing { grid-template: minmax(0, 1fr) 11rem / minmax(0, 1fr); }
  .browser { border-top: 1px solid var(--line); border-left: 0; }
}
</style>
