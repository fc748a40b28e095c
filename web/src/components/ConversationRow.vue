<script setup lang="ts">
import { inject, nextTick, ref, useTemplateRef } from 'vue'
import { conversationsKey } from '../lib/conversations'
import { go, href, route } from '../lib/route'
import type { SessionInfo } from '../lib/types'
import AppIcon from './AppIcon.vue'

const props = defineProps<{ agent: string; session: SessionInfo }>()
const conversations = inject(conversationsKey)!
const mode = ref<'show' | 'rename' | 'delete'>('show')
const title = ref('')
const control = useTemplateRef<HTMLElement>('control')

async function switchTo(next: typeof mode.value): Promise<void> {
  title.value = props.session.title
  mode.value = next
  await nextTick()
  control.value?.focus()
  if (control.value instanceof HTMLInputElement) control.value.select()
}

function rename(): void {
  if (mode.value !== 'rename') return
  if (title.value.trim() && title.value !== props.session.title) conversations.rename(props.session.id, title.value)
  switchTo('show')
}

async function remove(): Promise<void> {
  const { agent, session } = props
  if ((await conversations.remove(session.id)) && route.value.id === session.id) go(agent)
}
</script>

<template>
  <li :class="{ current: route.id === session.id }" @keydown.esc="mode !== 'show' && ($event.stopPropagation(), switchTo('show'))">
    <input v-if="mode === 'rename'" ref="control" v-model="title" class="field grow" maxlength="200" aria-label="Title" @keydown.enter.prevent="rename" @blur="rename" />
    <template v-else-if="mode === 'delete'">
      <span class="label grow clip">Delete for good?</span>
      <button class="button quiet danger" @click="remove">Delete</button>
      <button ref="control" class="button quiet" @click="switchTo('show')">Keep</button>
    </template>
    <template v-else>
      <a ref="control" class="label grow clip" :href="href(agent, 'chat', session.id)" :title="session.title" :aria-current="route.id === session.id ? 'page' : undefined">{{ session.title }}</a>
      <button class="button quiet tool" title="Rename" :aria-label="`Rename ${session.title}`" @click="switchTo('rename')"><AppIcon name="edit" /></button>
      <button class="button quiet tool" title="Delete" :aria-label="`Delete ${session.title}`" @click="switchTo('delete')"><AppIcon name="trash" /></button>
    </template>
  </li>
</template>

<style scoped>
li { display: flex; align-items: center; height: 1.875rem; border-radius: 5px; }
li:hover { background: var(--hover); }
li.current { background: var(--accent-wash); }
.label { padding-inline: 0.5rem; border-radius: 5px; color: inherit; font-size: 0.8125rem; line-height: 1.875rem; text-decoration: none; }
li:not(:hover, :focus-within) .tool { display: none; }
@media (hover: none) { li.current .button.tool { display: inline-flex; } }
.button.danger { color: var(--bad); font-weight: 500; }
</style>
