<script setup lang="ts">
import { computed } from 'vue'
import { dollars, duration } from '../lib/format'
import type { Model, Result } from '../lib/types'

const props = defineProps<{ results: Result[]; models?: Model[] }>()

const facts = computed(() => {
  const sum = (of: (result: Result) => number): number => props.results.reduce((total, result) => total + of(result), 0)
  const model = props.results.findLast((result) => result.model)?.model
  const cached = sum((r) => r.usage.cache_read_input_tokens)
  const read = cached + sum((r) => r.usage.input_tokens + r.usage.cache_creation_input_tokens)
  const saved = sum((r) => r.cache_saved ?? 0)
  const time = { text: duration(sum((r) => r.duration)), title: 'Time to answer' }
  if (!model) return [time]
  return [
    { text: props.models?.find((m) => m.id === model)?.name ?? model, title: model },
    time,
    {
      text: props.results.some((r) => r.unpriced) ? 'price unknown' : dollars(sum((r) => r.cost)),
      title: `${read.toLocaleString('en')} tokens in, ${sum((r) => r.usage.output_tokens).toLocaleString('en')} out`,
    },
    { text: `${read ? Math.round((100 * cached) / read) : 0}% cached`, title: saved > 0 ? `The prompt cache saved ${dollars(saved)}` : 'Share of the prompt read from the cache' },
  ]
})
</script>

<template>
  <p class="facts"><span v-for="fact in facts" :key="fact.title" :title="fact.title">{{ fact.text }}</span></p>
</template>

<style scoped>
.facts { display: flex; flex-wrap: wrap; color: var(--muted); font-size: 0.75rem; font-variant-numeric: tabular-nums; }
span + span::before { content: '·'; margin-inline: 0.5em; }
</style>
