<script setup lang="ts">
import { computed, ref } from 'vue'
import { outbound } from '../lib/browser'
import { boxHeight, layOut } from '../lib/layout'
import type { Graph } from '../lib/types'

const props = defineProps<{ graph: Graph }>()
const layout = computed(() => layOut(props.graph))
const chosen = ref<string>()
const colours = ['accent', 'violet', 'yellow', 'blue', 'good', 'bad']
const colour = (i: number): string => `var(--${i < 0 ? 'edge' : colours[i % colours.length]})`
const touches = (wire: { from: string; to: string }): boolean => wire.from === chosen.value || wire.to === chosen.value

// In a mesh, labels would cover each other, so they wait until a node is pointed at.
const labelled = computed(() => layout.value.wires.filter((wire) => wire.label && (layout.value.wires.length < layout.value.boxes.length && layout.value.boxes.length <= 24 || touches(wire))))
const sentences = computed(() => {
  const names = new Map(props.graph.nodes?.map((node) => [node.id, node.label]))
  return props.graph.edges?.map((edge) => `${names.get(edge.from)} to ${names.get(edge.to)} ${edge.label ?? ''}`)
})
</script>

<template>
  <div class="graph">
    <p v-if="layout.groups.length > 1" class="legend">
      <span v-for="(group, i) in layout.groups" :key="group"><i :style="{ background: colour(i) }" />{{ group }}</span>
    </p>
    <svg :viewBox="`0 0 ${layout.width} ${layout.height}`" :style="{ maxWidth: `${layout.width}px`, minWidth: `${layout.width * 0.7}px` }">
      <path v-for="(wire, i) in layout.wires" :key="i" :d="wire.path" :class="{ lit: touches(wire) }" />
      <g v-for="box in layout.boxes" :key="box.id" :transform="`translate(${box.x} ${box.y})`" @pointerenter="chosen = box.id" @pointerleave="chosen = undefined" @focusin="chosen = box.id" @focusout="chosen = undefined">
        <a v-bind="outbound(box.link)" tabindex="0">
          <rect class="box" :width="box.width" :height="boxHeight" rx="5" />
          <rect x="7" y="8" width="3" :height="boxHeight - 16" rx="1.5" :fill="colour(box.colour)" />
          <text x="18" :y="box.detail ? 19 : 26" class="label">{{ box.label }}</text>
          <text x="18" y="34" class="detail">{{ box.detail }}</text>
        </a>
      </g>
      <text v-for="(wire, i) in labelled" :key="i" :x="wire.x" :y="wire.y + 4" class="detail wire">{{ wire.label }}</text>
    </svg>
    <ul class="unseen" aria-label="Connections"><li v-for="(text, i) in sentences" :key="i">{{ text }}</li></ul>
  </div>
</template>

<style scoped>
.graph { position: relative; }
svg { display: block; margin: auto; overflow: visible; }
path { fill: none; stroke: var(--edge); stroke-width: 1.5; }
path.lit { stroke: var(--accent); stroke-width: 2; }
.box { fill: var(--sunken); stroke: var(--edge); }
a:is(:hover, :focus) .box { stroke: var(--accent); }
a { text-decoration: none; }
.label { fill: var(--ink); font-size: 12.5px; font-weight: 600; }
.detail { fill: var(--muted); font-size: 11px; }
.wire { stroke: var(--raised); stroke-width: 6; stroke-linejoin: round; paint-order: stroke; text-anchor: middle; pointer-events: none; }
.legend { display: flex; flex-wrap: wrap; gap: 0.125rem 1rem; padding: 0.5rem 0.75rem 0; color: var(--muted); font-size: 0.75rem; }
i { display: inline-block; width: 0.5rem; height: 0.5rem; margin-right: 0.375rem; border-radius: 2px; }
</style>
