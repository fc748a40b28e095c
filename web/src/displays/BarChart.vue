<script setup lang="ts">
import { computed, ref } from 'vue'
import { count } from '../lib/format'
import { cellText, numericColumns } from '../lib/table'
import type { Table } from '../lib/types'

const props = defineProps<{ table: Table; view: number[]; measures: number[] }>()
const mostBars = 50
const measure = ref(props.measures[0])

const bars = computed(() => {
  const words = numericColumns(props.table).flatMap((numeric, c) => (numeric ? [] : c))
  const labels = words.length ? words.slice(0, 2) : [0]
  const rows = props.view.slice(0, mostBars).map((r) => props.table.rows![r])
  const values = rows.map((row) => Number(row[measure.value]))
  const low = Math.min(0, ...values)
  const span = Math.max(0, ...values) - low || 1
  return rows.map((row, i) => ({
    label: labels.map((c) => cellText(row[c]) || '(none)').join(' · '),
    value: (row[measure.value] as number | null)?.toLocaleString('en') ?? '–',
    style: { marginLeft: `${(100 * (Math.min(0, values[i]) - low)) / span}%`, width: `${(100 * Math.abs(values[i])) / span}%` },
  }))
})
const room = computed(() => Math.max(0, ...bars.value.map((bar) => bar.value.length)) + 2)
</script>

<template>
  <div class="chart" tabindex="0" role="group" aria-label="Bar chart">
    <p class="row">
      <select v-if="measures.length > 1" v-model="measure" class="field" aria-label="Column to chart">
        <option v-for="c in measures" :key="c" :value="c">{{ table.columns[c] }}</option>
      </select>
      <span v-else class="caption">{{ table.columns[measure] }}</span>
      <span v-if="view.length > mostBars" class="muted">The first {{ mostBars }} of {{ count(view.length, 'row') }}. Sort or filter to choose which.</span>
    </p>
    <dl>
      <template v-for="(bar, i) in bars" :key="i">
        <dt class="clip" :title="bar.label">{{ bar.label }}</dt>
        <dd :style="{ paddingRight: `${room}ch` }"><span class="bar" :style="bar.style" /><span class="value">{{ bar.value }}</span></dd>
      </template>
    </dl>
  </div>
</template>

<style scoped>
.chart { overflow: auto; padding: 0.5rem 0.75rem 0.75rem; font-size: 0.78rem; }
dl { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr); gap: 0 0.625rem; margin: 0.375rem 0 0; line-height: 1.25rem; }
dt { text-align: right; }
dd { display: flex; align-items: center; margin: 0; border-left: 1px solid var(--edge); }
.bar { flex: none; height: 0.75rem; border-radius: 0 2px 2px 0; background: var(--accent); }
.value { margin-left: 0.375rem; color: var(--muted); font-variant-numeric: tabular-nums; }
</style>
