<script setup lang="ts">
import { computed } from 'vue'
import { href } from '../lib/route'
import { when, type Run } from './runs'

// Runs are oldest first. Each model has a line of its own.
const props = defineProps<{ title: string; runs: Run[]; value: (run: Run) => number; format: (value: number) => string; top?: number }>()
const colours = ['--accent', '--violet', '--yellow', '--blue', '--bad', '--good']
const highest = computed(() => props.top ?? (Math.max(...props.runs.map(props.value)) || 1))
const y = (value: number): number => 130 - (120 * value) / highest.value
const lines = computed(() => {
  const points = props.runs.map((run, i) => ({ run, x: 64 + (420 * (i + 0.5)) / props.runs.length, y: y(props.value(run)) }))
  return [...new Set(props.runs.map((run) => run.report.model))].map((model, i) => ({
    model,
    colour: `var(${colours[i % colours.length]})`,
    points: points.filter((p) => p.run.report.model === model),
  }))
})
</script>

<template>
  <figure :aria-label="title">
    <figcaption class="row">
      <span class="caption grow">{{ title }}</span>
      <span v-for="line in lines" :key="line.model" class="key muted"><i :style="{ background: line.colour }" />{{ line.model }}</span>
    </figcaption>
    <svg viewBox="0 0 490 155">
      <g v-for="share in [0, 0.5, 1]" :key="share">
        <line x1="64" x2="484" :y1="y(share * highest)" :y2="y(share * highest)" />
        <text x="56" :y="y(share * highest) + 4" text-anchor="end">{{ format(share * highest) }}</text>
      </g>
      <text x="64" y="150">{{ when(runs[0]) }}</text>
      <text v-if="runs.length > 1" x="484" y="150" text-anchor="end">{{ when(runs.at(-1)!) }}</text>
      <g v-for="line in lines" :key="line.model" :style="{ color: line.colour }">
        <polyline :points="line.points.map((p) => `${p.x},${p.y}`).join(' ')" />
        <a v-for="p in line.points" :key="p.run.id" :href="href('runs', p.run.id)" tabindex="-1">
          <title>{{ when(p.run) }}: {{ format(value(p.run)) }}</title>
          <circle :cx="p.x" :cy="p.y" r="4" />
        </a>
      </g>
    </svg>
  </figure>
</template>

<style scoped>
figure { padding: 0.75rem; border: 1px solid var(--line); border-radius: 8px; }
figcaption { flex-wrap: wrap; margin-bottom: 0.5rem; }
.caption { min-width: max-content; }
.key { font-size: 0.75rem; }
.key i { display: inline-block; width: 8px; height: 8px; margin-right: 0.3rem; border-radius: 50%; }
svg { display: block; width: 100%; }
svg a { color: inherit; }
line { stroke: var(--line); }
text { fill: var(--muted); font-size: 11px; }
polyline { fill: none; stroke: currentcolor; stroke-width: 1.5; }
circle { fill: currentcolor; }
</style>
