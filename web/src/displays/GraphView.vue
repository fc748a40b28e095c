<script setup lang="ts">
import { computed, ref } from 'vue'
import { outbound } from '../lib/browser'
import { layOut } from '../lib/layout'
import type { Graph } from '../lib/types'

const props = defineProps<{ graph: Graph }>()
const layout = computed(() => layOut(props.graph))
const chosen = ref<string>()
const colours = ['var(--accent)', 'var(--violet)', 'var(--yellow)', 'var(--blue)', 'var(--good)', '#e07b39', '#d465a8', '#8a9a2b', '#8b98a0']
const colour = (i: number): string => (i < 0 ? 'var(--edge)' : colours[i % colours.length])
const touches = (wire: { from: string; to: string }): boolean => wire.from === chosen.value || wire.to === chosen.value

// Labels with no room wait until a node is pointed at.
const labelled = computed(() => layout.value.wires.filter((wire) => wire.label && (layout.value.labelled || touches(wire))))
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
    <svg :viewBox="`0 0 ${layout.width} ${layout.height}`" :style="{ maxWidth: `${layout.width}px`, minWidth: `${layout.width * 0.8}px` }">
      <path v-for="(wire, i) in layout.wires" :key="i" :d="wire.path" :class="{ lit: touches(wire) }" />
      <g v-for="box in layout.boxes" :key="box.id" :transform="`translate(${box.x} ${box.y})`" @pointerenter="chosen = box.id" @pointerleave="chosen = undefined" @focusin="chosen = box.id" @focusout="chosen = undefined">
        <rect class="box" :width="box.width" :height="box.height" rx="5" :style="{ '--group': colour(box.colour) }" />
        <rect x="6" y="7" width="3" :height="box.height - 14" rx="1.5" :fill="colour(box.colour)" />
        <a v-for="node in box.members" :key="node.id" v-bind="outbound(node.link)" tabindex="0">
          <text :x="node.x" :y="node.y" class="label">{{ node.label }}</text>
        </a>
        <text x="16" :y="box.height - 8" class="detail">{{ box.detail }}</text>
      </g>
      <text v-for="(wire, i) in labelled" :key="i" :x="wire.x" :y="wire.y + 4" class="detail wire">{{ wire.label }}</text>
    </svg>
    <ul class="unseen" aria-label="Connections"><li v-for="(text, i) in sentences" :key="i">{{ text }}</li></ul>
  </div>
</template>

<style scoped>
.graph { position: relative; }
ul { top: 0; }
svg { display: block; margin: auto; overflow: visible; }
path { fill: none; stroke: var(--muted); stroke-opacity: 0.5; stroke-width: 1.25; }
path.lit { stroke: var(--accent); stroke-opacity: 1; stroke-width: 2; }
.box { fill: color-mix(in srgb, var(--group) 8%, var(--raised)); stroke: color-mix(in srgb, var(--group) 35%, var(--line)); }
g:is(:hover, :focus-within) .box { stroke: var(--accent); }
a { text-decoration: none; }
a[href]:hover { text-decoration: underline; }
.label { fill: var(--ink); font-size: 12.5px; font-weight: 600; }
.detail { fill: var(--muted); font-size: 11px; }
.wire { stroke: var(--raised); stroke-width: 6; stroke-linejoin: round; paint-order: stroke; text-anchor: middle; pointer-events: none; }
.legend { display: flex; flex-wrap: wrap; gap: 0.125rem 1rem; padding: 0.5rem 0.75rem 0; color: var(--muted); font-size: 0.75rem; }
i { display: inline-block; width: 0.5rem; height: 0.5rem; margin-right: 0.375rem; border-radius: 2px; }
</style>
