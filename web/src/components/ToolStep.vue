<script setup lang="ts">
import { computed, ref } from 'vue'
import { argumentsOf, duration, textOf } from '../lib/format'
import type { Step } from '../lib/transcript'
import AppIcon from './AppIcon.vue'
import CodeBlock from './CodeBlock.vue'
import CodeText from './CodeText.vue'
import ToolInput from './ToolInput.vue'

const props = defineProps<{ step: Step; live: boolean }>()
const open = ref(false)
const gist = computed(() => (argumentsOf(props.step.call.input)[0]?.text ?? '').slice(0, 240).replace(/--.*\n/g, '').replace(/\s+/g, ' '))
const state = computed(() => {
  const { call, ended } = props.step
  if (!ended) return props.live ? 'running' : 'interrupted'
  return call.denied ? 'denied' : call.failed ? 'failed' : 'done'
})
</script>

<template>
  <details class="step" :class="[state, { nested: step.nested }]" @toggle="open = ($event.target as HTMLDetailsElement).open">
    <summary class="row">
      <span class="port" :class="{ pulse: state === 'running' }" />
      <span class="name">{{ step.call.name }}</span>
      <CodeText class="gist grow clip" :text="open ? '' : gist" />
      <span class="outcome clip">{{ state === 'done' ? duration(step.call.duration ?? 0) : state === 'running' ? (step.progress ?? state) : state }}</span>
      <AppIcon name="chevron" class="chevron" />
    </summary>
    <div v-if="open" class="detail">
      <ToolInput :input="step.call.input" />
      <div v-if="step.ended" class="output">
        <p class="caption">What the model was given</p>
        <CodeBlock :text="textOf(step.call.output)" />
      </div>
    </div>
  </details>
</template>

<style scoped>
.step { min-width: 0; color: var(--muted); font-size: 0.8125rem; }
summary { position: relative; height: 1.75rem; margin-inline: -0.375rem; padding-inline: 0.375rem; border-radius: 5px; }
summary:hover { background: var(--sunken); }
.nested > summary { padding-left: 1.375rem; }
/* A port on the turn's rail, lit like a link light. */
.port { position: absolute; left: calc(0.375rem - var(--rail) + 1px); width: 9px; height: 9px; border-radius: 2px; background: var(--accent); box-shadow: 0 0 0 3px var(--page); }
.running .port { background: var(--yellow); }
:is(.failed, .denied, .interrupted) .port { background: var(--bad); }
:is(.failed, .denied, .interrupted) .outcome { color: var(--bad); }
.name { color: var(--ink); font-weight: 500; }
.gist { font-size: 0.75rem; }
.outcome { max-width: 45%; font-size: 0.75rem; font-variant-numeric: tabular-nums; }
.chevron { transition: rotate 0.12s; }
[open] .chevron { rotate: 90deg; }
.detail { display: grid; gap: 0.625rem; padding-block: 0.25rem; }
.output :deep(pre) { max-height: 9.5rem; }
.output .caption { margin-bottom: 0.25rem; }
</style>
