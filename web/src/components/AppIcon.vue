<script lang="ts">
const paths = {
  alert: 'M8 5v3.5M8 11v.1M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5',
  chart: 'M2.5 2v12M5 4.5h8.5M5 8h5.5M5 11.5h3',
  check: 'm3 8.5 3.25 3.25L13 4.5',
  chevron: 'm6 4 4 4-4 4',
  close: 'm4 4 8 8M12 4l-8 8',
  console: 'm3 4.5 3.5 3.5L3 11.5M8.5 12H13',
  copy: 'M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1',
  down: 'M8 3v10M4 9l4 4 4-4',
  download: 'M8 2v8M5 7l3 3 3-3M2.5 11v2.5h11V11',
  edit: 'm10.5 2.5 3 3-8 8h-3v-3z',
  expand: 'M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4',
  leave: 'M6 2.5H2.5v11H6M6.5 8h7M10.5 5l3 3-3 3',
  menu: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  play: 'M4.5 3v10l8-5z',
  plus: 'M8 3v10M3 8h10',
  reset: 'M2 8h2.5M6.75 8h2.5M11.5 8H14M4 4.5v-2h8v2M4 11.5v2h8v-2',
  retry: 'M2.75 8a5.25 5.25 0 1 0 1.6-3.78L2.5 6M2.5 2.5V6H6',
  saved: 'M4 2.5h8v11l-4-2.75-4 2.75z',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3',
  stop: 'M4 4h8v8H4z',
  theme: 'M8 2.25a5.75 5.75 0 1 0 0 11.5 5.75 5.75 0 0 0 0-11.5v11.5M10 3v10M12 4.5v7',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9',
  up: 'M8 13V3M4 7l4-4 4 4',
}
</script>

<script setup lang="ts">
defineProps<{ name: keyof typeof paths }>()
</script>

<template>
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path :d="paths[name]" /></svg>
</template>

<style>
.icon { flex: none; width: 1.07em; height: 1.07em; fill: none; stroke: currentColor; stroke-width: 1.4; stroke-linecap: round; stroke-linejoin: round; }
</style>
