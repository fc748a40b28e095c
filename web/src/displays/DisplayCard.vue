<script setup lang="ts">
import { computed, shallowRef, useTemplateRef, ref } from 'vue'
import AppIcon from '../components/AppIcon.vue'
import MarkdownText from '../components/MarkdownText.vue'
import ProblemNote from '../components/ProblemNote.vue'
import { useTask } from '../lib/api'
import { count } from '../lib/format'
import type { Display, DisplayLoader } from '../lib/types'
import DiffView from './DiffView.vue'
import GraphView from './GraphView.vue'
import TableView from './TableView.vue'

// Without load, the display must come with its content.
const props = defineProps<{ display: Display; load?: DisplayLoader; tall?: boolean }>()
const emit = defineEmits<{ shown: [] }>()

const firstRows = 200 // the rest of a table is read when someone needs it
const { error, attempt, retry, busy } = useTask()
const content = shallowRef(props.load ? undefined : props.display)
const title = computed(() => props.display.title || { table: 'Result', diff: 'Changes', image: 'Image', graph: 'Diagram', markdown: 'Document' }[props.display.kind])
// A long diff scrolls, so its heading says what is further down.
const tally = computed(() => {
  const actions = content.value?.diff?.map((change) => change.action) ?? []
  return actions.length < 2 ? '' : [...new Set(actions)].map((action) => count(actions.filter((a) => a === action).length, action)).join(', ')
})
const card = useTemplateRef('card')
const expanded = ref(false)
const canExpand = document.fullscreenEnabled

function read(limit: number): Promise<boolean> {
  return attempt(async () => {
    content.value = await props.load!(props.display.id, limit)
    emit('shown')
  })
}
if (props.load) read(firstRows)
else emit('shown')

let rest: Promise<boolean> | undefined
const readAll = (): Promise<boolean> => (rest = busy.value && rest ? rest : read(0))
const toggle = (): unknown => (expanded.value ? document.exitFullscreen() : card.value?.requestFullscreen())
</script>

<template>
  <figure ref="card" class="display" :class="{ tall: tall || expanded }" :aria-label="title" @fullscreenchange="expanded = !expanded">
    <TableView v-if="content?.table" :table="content.table" :total="content.rows ?? 0" :title="title" :read-all="readAll">
      <button v-if="canExpand" class="button quiet wide-only" title="Full screen" aria-label="Full screen" :aria-pressed="expanded" @click="toggle"><AppIcon name="expand" /></button>
    </TableView>
    <template v-else>
      <div class="display-bar">
        <strong class="clip">{{ title }}</strong>
        <span class="tally muted">{{ tally }}</span>
        <button v-if="canExpand" class="button quiet wide-only" title="Full screen" aria-label="Full screen" :aria-pressed="expanded" @click="toggle"><AppIcon name="expand" /></button>
      </div>
      <p v-if="!content && !error" class="padded muted">Loading…</p>
      <div v-else-if="content" class="content" :class="{ picture: content.graph || content.image }" tabindex="0">
        <DiffView v-if="content.diff" :changes="content.diff" />
        <GraphView v-else-if="content.graph" :graph="content.graph" />
        <img v-else-if="content.image" :src="`data:${content.image.media_type};base64,${content.image.data}`" :alt="content.image.text || title" />
        <MarkdownText v-else class="padded" :text="content.markdown ?? ''" />
      </div>
    </template>
    <ProblemNote class="failure" :text="error" @retry="retry" />
    <figcaption v-if="display.note">{{ display.note }}</figcaption>
  </figure>
</template>

<style>
.display-bar { display: flex; flex: none; align-items: center; gap: 0.25rem; min-height: 2.375rem; padding: 0.25rem 0.3125rem 0.25rem 0.75rem; border-bottom: 1px solid var(--line); font-size: 0.8125rem; }
.display-bar strong { font-weight: 600; }
</style>

<style scoped>
.display { --body: 18.5rem; display: flex; flex-direction: column; min-width: 0; min-height: 0; overflow: hidden; border: 1px solid var(--line); border-radius: 7px; background: var(--raised); color: var(--ink); }
.content { max-height: 40rem; overflow: auto; }
.picture { max-height: 56rem; }
.tall { --body: none; }
.tall .content { max-height: none; }
img { display: block; max-width: max(100% - 1.5rem, 36rem); margin: 0.75rem auto; background: #fff; }
.tally { flex: 1 0 auto; margin-left: 0.25rem; }
.padded { padding: 0.75rem; }
.failure { margin: 0.5rem; }
figcaption { flex: none; padding: 0.3125rem 0.75rem; border-top: 1px solid var(--line); background: var(--sunken); color: var(--muted); font-size: 0.75rem; white-space: pre-wrap; overflow-wrap: anywhere; }
</style>
