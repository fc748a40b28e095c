<script setup lang="ts">
import { computed, nextTick, ref } from 'vue'
import AppIcon from '../components/AppIcon.vue'
import { download } from '../lib/browser'
import { count } from '../lib/format'
import { cellText, measures, sorted, toCSV, type Sort } from '../lib/table'
import type { Table } from '../lib/types'
import BarChart from './BarChart.vue'
import DataGrid from './DataGrid.vue'

// The table may be only the first of total rows. Nothing is sorted, filtered,
// charted or exported until readAll has brought the rest.
const props = defineProps<{ table: Table; total: number; title: string; readAll?: () => Promise<boolean> }>()
const sort = ref<Sort>()
const filter = ref('')
const charted = ref(false)

const rows = computed(() => props.table.rows ?? [])
const whole = computed(() => rows.value.length >= props.total)
const haystacks = computed(() => rows.value.map((row) => row.map(cellText).join('\n').toLowerCase()))
const ordered = computed(() => sorted(rows.value, whole.value ? sort.value : undefined))
const words = computed(() => (whole.value ? filter.value.toLowerCase().split(/\s+/).filter(Boolean) : []))
const view = computed(() => (words.value.length ? ordered.value.filter((r) => words.value.every((word) => haystacks.value[r].includes(word))) : ordered.value))
const chartable = computed(() => measures(props.table))

async function complete(): Promise<boolean> {
  if (!whole.value && (await props.readAll?.())) await nextTick()
  return whole.value
}

async function sortBy(column: number): Promise<void> {
  if (!(await complete())) return
  const now = sort.value?.column === column ? sort.value : undefined
  sort.value = now?.descending ? undefined : { column, descending: !!now }
}

async function toggleChart(): Promise<void> {
  if (await complete()) charted.value = !charted.value
}

async function exportCSV(): Promise<void> {
  if (!(await complete())) return
  const csv = toCSV(props.table.columns, view.value.map((r) => rows.value[r]))
  download(props.title, 'csv', new Blob(['\uFEFF', csv], { type: 'text/csv' })) // Excel needs the mark to read UTF-8
}
</script>

<template>
  <div class="display-bar">
    <strong class="clip">{{ title }}</strong>
    <span class="total" role="status">{{ words.length ? `${view.length.toLocaleString('en')} of ` : '' }}{{ count(total, 'row') }}</span>
    <input v-if="total > 5" v-model="filter" class="field" type="search" placeholder="Filter" aria-label="Filter rows" @input="complete" />
    <button v-if="chartable.length" class="button quiet" aria-label="Chart" :aria-pressed="charted" @click="toggleChart"><AppIcon name="chart" /><span class="wide-only">Chart</span></button>
    <button v-if="total" class="button quiet" aria-label="Export CSV" @click="exportCSV"><AppIcon name="download" /><span class="wide-only">CSV</span></button>
    <slot />
  </div>
  <BarChart v-if="charted && chartable.length" :table="table" :view="view" :measures="chartable" />
  <DataGrid v-else :table="table" :view="view" :length="whole ? view.length : total" :sort="sort" :label="title" @sort="sortBy" @more="complete" />
</template>

<style scoped>
.total { flex: 1 0 auto; margin-inline: 0.25rem; color: var(--muted); font-variant-numeric: tabular-nums; }
.field { flex: 0 1 9rem; width: 4.5rem; min-width: 4.5rem; height: 1.625rem; border-color: var(--line); }
</style>
