<script setup lang="ts">
import CodeBlock from '../components/CodeBlock.vue'
import MarkdownText from '../components/MarkdownText.vue'
import ToolInput from '../components/ToolInput.vue'
import { sentence } from '../lib/format'
import { cost, time, type Attempt } from './runs'

defineProps<{ attempt: Attempt; numbered: boolean }>()
</script>

<template>
  <article>
    <p class="caption">{{ numbered ? `Attempt ${attempt.attempt} · ` : '' }}{{ sentence(`${attempt.status.replace('_', ' ')} · `) }}{{ time(attempt.execution_time_ms) }} · {{ cost(attempt) }}</p>
    <template v-for="turn in attempt.turns" :key="turn.turn_index">
      <p class="input">{{ turn.input }}</p>
      <p v-if="turn.skipped" class="muted">Skipped after an earlier error.</p>
      <details v-for="(call, i) in turn.tool_invocations" :key="i">
        <summary><code>{{ call.name }}</code> <span v-if="call.error" class="tag">{{ call.denied ? 'denied' : 'failed' }}</span></summary>
        <ToolInput :input="call.args" />
        <CodeBlock :text="call.error ?? call.result" />
      </details>
      <MarkdownText v-if="turn.response" :text="turn.response" />
      <p v-if="turn.ground_truth"><span class="caption">Expected</span> {{ turn.ground_truth }}</p>
      <p v-for="(reason, i) in [...turn.errors, ...turn.failures]" :key="`reason ${i}`" class="score bad">{{ sentence(reason) }}</p>
      <p v-for="(m, i) in turn.metric_results" :key="`metric ${i}`" class="score" :class="{ bad: !m.passed }">
        <b>{{ m.metric_name }} {{ m.error ? 'could not be computed' : Number(m.score.toFixed(3)) }}</b>
        <span v-if="m.threshold !== null && !m.error"> (needs {{ m.threshold }})</span> {{ m.error ?? m.reasoning }}
      </p>
    </template>
  </article>
</template>

<style scoped>
article { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.5rem; padding-bottom: 1rem; }
p { white-space: pre-wrap; overflow-wrap: anywhere; }
.input { font-weight: 600; }
summary { display: list-item; list-style: revert; color: var(--muted); font-size: 0.8125rem; }
details > :not(summary) { margin-top: 0.375rem; }
.score { padding: 0.25rem 0.625rem; border-left: 2px solid var(--good); background: var(--good-wash); font-size: 0.8125rem; }
.score.bad { border-color: var(--bad); background: var(--bad-wash); }
b { font-weight: 600; }
</style>
