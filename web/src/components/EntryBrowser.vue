<script setup lang="ts">
import { computed, ref, shallowRef } from 'vue'
import { runAction, useTask } from '../lib/api'
import { cellText } from '../lib/table'
import type { Agent } from '../lib/types'
import AppIcon from './AppIcon.vue'
import ProblemNote from './ProblemNote.vue'

// An action's table fills this: a name, details one to a line, and text to run.
const props = defineProps<{ agent: Agent; action: string }>()
defineEmits<{ pick: [text: string] }>()
const { busy, error, attempt, retry } = useTask()
const title = props.agent.actions?.find((a) => a.name === props.action)?.title ?? ''
const entries = shallowRef<string[][]>([])
const filter = ref('')
const opened = ref('')
const shown = computed(() => {
  const text = filter.value.trim().toLowerCase()
  const has = (value = ''): boolean => value.toLowerCase().includes(text)
  return [...entries.value.filter(([name]) => has(name)), ...entries.value.filter(([name, details]) => !has(name) && has(details))]
})

attempt(async () => {
  const { display } = await runAction(props.agent, { name: props.action })
  entries.value = display?.table?.rows?.map((row) => row.map(cellText)) ?? []
})
</script>

<template>
  <aside :aria-label="title">
    <input v-model="filter" class="field" type="search" :placeholder="`Find in ${title.toLowerCase()}`" :aria-label="`Find in ${title.toLowerCase()}`" />
    <ProblemNote :text="error" @retry="retry" />
    <p v-if="busy" class="muted">Loading…</p>
    <ul>
      <li v-for="[name, details, text] in shown" :key="name">
        <div class="row entry">
          <button class="row grow name" :aria-expanded="opened === name" @click="opened = opened === name ? '' : name">
            <AppIcon name="chevron" class="muted" /><span class="clip">{{ name }}</span>
          </button>
          <button v-if="text" class="button quiet" :title="text" :aria-label="`Show ${name}`" @click="$emit('pick', text)"><AppIcon name="play" /></button>
        </div>
        <ul v-if="opened === name" class="details">
          <li v-for="detail in details?.split('\n')" :key="detail" class="clip" :title="detail">{{ detail }}</li>
        </ul>
      </li>
    </ul>
  </aside>
</template>

<style scoped>
aside { display: flex; flex-direction: column; gap: 0.5rem; min-height: 0; padding: 1rem 0.5rem 0 0.75rem; }
.field { flex: none; margin-right: 0.25rem; }
ul { overflow-y: auto; margin: 0; padding: 0; font: 0.75rem/1.6 var(--mono); list-style: none; }
.entry { gap: 0; border-radius: 5px; }
.entry:hover { background: var(--hover); }
@media (hover: hover) { .entry:not(:hover, :focus-within) .button { opacity: 0; } }
.name { gap: 0.25rem; height: 1.75rem; padding-left: 0.25rem; }
.name[aria-expanded='true'] .icon { rotate: 90deg; }
.details { margin: 0 0 0.375rem 0.625rem; padding-left: 0.75rem; border-left: 1px solid var(--line); color: var(--muted); }
</style>
