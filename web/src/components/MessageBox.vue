<script setup lang="ts">
import { useTemplateRef } from 'vue'
import type { Agent } from '../lib/types'
import AppIcon from './AppIcon.vue'

const props = defineProps<{ agent: Agent; running: boolean; sending: boolean; placeholder: string }>()
const emit = defineEmits<{ send: []; stop: [] }>()
const text = defineModel<string>({ required: true })
const model = defineModel<string>('model', { required: true })
const box = useTemplateRef('box')

function send(): void {
  if (text.value.trim() && !props.running && !props.sending) emit('send')
}

function onEnter(event: KeyboardEvent): void {
  if (event.isComposing) return
  event.preventDefault()
  send()
}

defineExpose({ focus: () => box.value?.focus() })
</script>

<template>
  <form class="composer" @submit.prevent="send">
    <textarea id="message" ref="box" v-model="text" rows="1" aria-label="Message" :placeholder="placeholder" @keydown.enter.exact="onEnter" />
    <div class="row">
      <select v-model="model" aria-label="Model">
        <option v-for="m in agent.models" :key="m.id" :value="m.id" :disabled="!m.available">{{ m.name }}{{ m.available ? '' : ' (unavailable)' }}</option>
      </select>
      <span class="grow" />
      <span v-if="running || text" class="hint wide-only">{{ running ? 'Esc to stop' : 'Shift+Enter for a new line' }}</span>
      <button v-if="running" type="button" class="button" @click="emit('stop'), box?.focus()"><AppIcon name="stop" />Stop</button>
      <button v-else class="button primary" :disabled="!text.trim() || sending">Ask<AppIcon name="up" /></button>
    </div>
  </form>
</template>

<style scoped>
.composer { border: 1px solid var(--edge); border-radius: 8px; background: var(--raised); box-shadow: var(--shadow); }
.composer:has(textarea:focus) { border-color: var(--accent); box-shadow: 0 0 0 3px var(--accent-wash); }
textarea { display: block; width: 100%; max-height: 35vh; padding: 0.6875rem 0.875rem 0.25rem; border: 0; outline: 0; background: none; field-sizing: content; resize: none; }
@media (min-width: 48.01rem) { textarea { font-size: 0.9375rem; } }
.row { padding: 0.25rem 0.5rem 0.5rem; }
select { max-width: 60%; height: 1.75rem; padding-inline: 0.375rem; border: 0; border-radius: 5px; background: none; color: var(--muted); font-size: 0.8125rem; field-sizing: content; cursor: pointer; }
select:hover { background: var(--hover); color: var(--ink); }
.hint { color: var(--muted); font-size: 0.75rem; }
</style>
