<script setup lang="ts">
import { computed, ref, useTemplateRef, watch } from 'vue'
import AppIcon from '../components/AppIcon.vue'
import { outbound } from '../lib/browser'
import { cellText, numericColumns, type Sort } from '../lib/table'
import type { Table } from '../lib/types'

// Only the rows in sight are in the document. View lists the rows to show, in
// order, and length is more than it has while the rest are still to be read.
const props = defineProps<{ table: Table; view: number[]; length: number; sort?: Sort; label: string }>()
const emit = defineEmits<{ sort: [column: number]; more: [] }>()

const rowHeight = 28
const spare = 12
const scroller = useTemplateRef('scroller')
const top = ref(0)
const first = computed(() => Math.max(0, Math.floor(top.value / rowHeight) - spare))
const end = computed(() => Math.min(props.length, first.value + Math.ceil(screen.height / rowHeight) + 2 * spare))
const visible = computed(() => props.view.slice(first.value, end.value))
const numeric = computed(() => numericColumns(props.table))

// Widths are fixed from a sample, or columns would jump about while scrolling.
const widths = computed(() => {
  const rows = props.table.rows ?? []
  const sample = rows.filter((_, r) => r % Math.ceil(rows.length / 500) === 0)
  return props.table.columns.map((name, c) => Math.min(64, Math.max(name.length + 2, ...sample.map((row) => cellText(row[c]).length))) * 7.4 + 26)
})

watch(end, () => end.value > props.view.length && emit('more'))
watch([() => props.sort, () => props.length], () => scroller.value?.scrollTo({ top: 0 }))

function direction(column: number): 'ascending' | 'descending' | undefined {
  return props.sort?.column === column ? (props.sort.descending ? 'descending' : 'ascending') : undefined
}
</script>

<template>
  <div ref="scroller" class="grid" tabindex="0" role="group" :aria-label="`Rows of ${label}`" @scroll.passive="top = scroller!.scrollTop">
    <table :aria-rowcount="length + 1" :style="{ minWidth: `${widths.reduce((sum, width) => sum + width, 0)}px` }">
      <thead>
        <tr aria-rowindex="1">
          <th v-for="(name, c) in table.columns" :key="c" scope="col" :class="{ number: numeric[c] }" :style="{ width: `${widths[c]}px` }" :aria-sort="direction(c)">
            <button @click="emit('sort', c)"><span class="clip">{{ name }}</span><AppIcon v-if="direction(c)" :name="sort!.descending ? 'down' : 'up'" /></button>
          </th>
          <td aria-hidden="true" />
        </tr>
      </thead>
      <tbody>
        <tr aria-hidden="true" :style="{ height: `${first * rowHeight}px` }" />
        <tr v-for="(r, i) in visible" :key="r" class="line" :aria-rowindex="first + i + 2">
          <td v-for="(cell, c) in table.rows![r]" :key="c" :class="{ number: numeric[c], empty: cell === null }" :title="cellText(cell)">
            <a v-if="cell !== null && cell !== '' && outbound(table.links?.[r]?.[c])" v-bind="outbound(table.links![r]![c])">{{ cellText(cell) }}</a>
            <template v-else>{{ cellText(cell) }}</template>
          </td>
          <td aria-hidden="true" />
        </tr>
        <tr aria-hidden="true" :style="{ height: `${Math.max(0, length - first - visible.length) * rowHeight}px` }" />
      </tbody>
    </table>
    <p v-if="!length" class="none">No rows.</p>
  </div>
</template>

<style scoped>
.grid { max-height: var(--body); overflow: auto; overflow-anchor: none; }
table { width: 100%; border-spacing: 0; table-layout: fixed; font-size: 0.8125rem; font-variant-numeric: tabular-nums; }
thead :is(th, td) { position: sticky; top: 0; padding: 0; border-bottom: 1px solid var(--line); background: var(--sunken); }
th button { display: flex; align-items: center; gap: 0.25rem; width: 100%; height: 28px; padding-inline: 0.75rem; color: var(--muted); font-size: 0.75rem; font-weight: 600; }
th button:hover, th[aria-sort] button { color: var(--ink); }
th.number button { flex-direction: row-reverse; }
.line td { height: 28px; overflow: hidden; padding: 0 0.75rem; box-shadow: 0 1px var(--line); text-overflow: ellipsis; white-space: nowrap; }
.line td:last-child { padding: 0; }
.line:hover { background: var(--sunken); }
.number { text-align: right; }
.empty::after { content: '–'; color: var(--muted); }
a { text-decoration: none; }
a:hover { text-decoration: underline; }
.none { padding: 0.625rem 0.75rem; color: var(--muted); font-size: 0.8125rem; }
</style>
