<script setup lang="ts">
import { computed, nextTick, ref, useTemplateRef } from 'vue'
import DisplayCard from '../displays/DisplayCard.vue'
import { sentence, textOf } from '../lib/format'
import type { Step, Turn } from '../lib/transcript'
import type { Decision, DisplayLoader, Message, Model } from '../lib/types'
import AppIcon from './AppIcon.vue'
import ApprovalCard from './ApprovalCard.vue'
import CopyButton from './CopyButton.vue'
import MarkdownText from './MarkdownText.vue'
import ProblemNote from './ProblemNote.vue'
import ToolStep from './ToolStep.vue'
import TurnSummary from './TurnSummary.vue'

// With only a turn, this is a transcript to read.
const props = defineProps<{
  turn: Turn
  load?: DisplayLoader
  models?: Model[]
  last?: boolean
  live?: boolean
  send?: (message: Message) => Promise<boolean>
  decide?: (id: string, decision: Decision) => Promise<void>
}>()

const edited = ref<string>()
const editor = useTemplateRef('editor')
const editButton = useTemplateRef('editButton')

const answer = computed(() => props.turn.items.flatMap((item) => (item.kind === 'text' ? item.text : [])).join('\n\n'))
const lastStep = computed(() => props.turn.items.findLast((item): item is Step => item.kind === 'step'))
const lastAsk = computed(() => props.turn.items.findLast((item) => item.kind === 'ask'))
const waiting = computed(() => props.turn.items.some((item) => item.kind === 'step' && !item.ended) || (lastAsk.value && !lastAsk.value.decision))
const askAgain = computed<Message>(() => ({ text: props.turn.prompt, replace: props.turn.seq }))

/** Why the turn gave no whole answer, and what would try again. */
const trouble = computed<{ text: string; stopped?: boolean; cure: Message } | undefined>(() => {
  const { ended, results, reset } = props.turn
  const result = results.at(-1)
  const goOn = reset ? askAgain.value : { retry: true }
  if (props.live) return undefined
  if (!ended) return { text: 'The server stopped before this answer was finished.', cure: goOn }
  if (result?.error === 'interrupted') return { text: 'Stopped', stopped: true, cure: goOn }
  if (result?.error) return { text: result.error, cure: ['model_refused', 'unusable_answer', 'session_error'].includes(result.failure ?? '') ? askAgain.value : goOn }
  const call = lastStep.value?.call
  return call?.failed && !call.denied ? { text: `${call.name} failed: ${textOf(call.output).slice(0, 600)}`, cure: askAgain.value } : undefined
})
const cure = computed(() => (props.last && props.send && trouble.value ? () => props.send!(trouble.value!.cure) : undefined))

async function edit(text?: string): Promise<void> {
  edited.value = text
  await nextTick()
  ;(editor.value ?? editButton.value)?.focus()
}

async function resend(): Promise<void> {
  if (edited.value?.trim() && (await props.send?.({ text: edited.value, replace: props.turn.seq }))) edited.value = undefined
}
</script>

<template>
  <article class="turn" :aria-busy="live">
    <form v-if="edited !== undefined" class="edit" @submit.prevent="resend" @keydown.esc.stop="edit()">
      <textarea ref="editor" v-model="edited" aria-label="Edit your message" @keydown.enter.exact="$event.isComposing || ($event.preventDefault(), resend())" />
      <div class="row">
        <span class="grow muted">This replaces the answer{{ last ? '' : ' and all that follows' }}. It does not undo what tools did.</span>
        <button type="button" class="button" @click="edit()">Cancel</button>
        <button class="button primary" :disabled="!edited.trim() || !send">Resend</button>
      </div>
    </form>
    <header v-else>
      <h2 class="grow" :class="{ long: turn.prompt.length > 160 || turn.prompt.includes('\n') }">{{ turn.prompt }}</h2>
      <button v-if="send" ref="editButton" class="button quiet" title="Edit and resend" aria-label="Edit and resend" @click="edit(turn.prompt)"><AppIcon name="edit" /></button>
      <time v-if="turn.time" class="wide-only" :datetime="turn.time" :title="new Date(turn.time).toLocaleString()">
        {{ new Date(turn.time).toLocaleTimeString([], { timeStyle: 'short' }) }}
      </time>
    </header>

    <div class="work">
      <template v-for="(item, i) in turn.items" :key="item.kind === 'step' ? `${i}${item.call.id}` : item.kind === 'ask' ? item.approval.id : i">
        <template v-if="item.kind === 'step'">
          <ToolStep :step="item" :live="!!live" />
          <DisplayCard v-if="item.call.display" :display="item.call.display" :load="load" />
        </template>
        <ApprovalCard v-else-if="item.kind === 'ask'" :ask="item" :load="load" :decide="live && item === lastAsk ? decide : undefined" />
        <MarkdownText v-else-if="item.kind === 'text'" :text="item.text" />
        <details v-else-if="item.kind === 'thinking'" class="aside">
          <summary class="row">Reasoning<AppIcon name="chevron" /></summary>
          <p class="thought">{{ item.text }}</p>
        </details>
        <p v-else class="aside">{{ item.text }}</p>
      </template>

      <template v-if="live">
        <MarkdownText v-if="turn.draft.text" :text="turn.draft.text" />
        <p v-if="turn.draft.notice || !(turn.draft.text || waiting)" class="aside row">
          <span class="light pulse" />
          <span class="grow" :class="{ clip: !turn.draft.notice }">{{ sentence(turn.draft.notice) || turn.draft.thinking.trim().split('\n').at(-1) || 'Working' }}</span>
        </p>
      </template>
      <p v-else-if="trouble?.stopped" class="aside row">Stopped <button v-if="cure" class="button" @click="cure"><AppIcon name="play" />Continue</button></p>
      <ProblemNote v-else-if="trouble" :text="trouble.text" :on-retry="cure" />

      <footer v-if="!live && turn.results.length" class="row">
        <TurnSummary :results="turn.results" :models="models" />
        <span class="tools">
          <CopyButton v-if="answer" :text="answer" label="Copy the answer" />
          <button v-if="last && send && !trouble" class="button quiet" title="Ask again" aria-label="Ask again" @click="send(askAgain)"><AppIcon name="retry" /></button>
          <slot name="tools" />
        </span>
      </footer>
    </div>
    <p v-if="turn.reset" class="reset">Context reset. The model no longer sees what is above.</p>
  </article>
</template>

<style scoped>
.turn { --rail: 1.5rem; padding-block: 1.125rem; }
header { position: relative; display: flex; align-items: flex-start; gap: 0.25rem; padding-left: var(--rail); }
/* The question is the ferrule at the head of a fibre, and each step is a port along it. */
header::before { content: ''; position: absolute; top: 0.4375rem; left: -1px; width: 13px; height: 13px; border: 2px solid var(--ink); border-radius: 50%; background: radial-gradient(circle, var(--ink) 1.5px, transparent 2px); }
header::after { content: ''; position: absolute; inset: 1.25rem auto 0 5px; border-left: 1px solid var(--edge); }
h2 { font-size: 1.0625rem; font-weight: 600; line-height: 1.6; letter-spacing: -0.005em; white-space: pre-wrap; overflow-wrap: anywhere; }
h2.long { font-size: 0.9375rem; font-weight: 500; line-height: 1.75; }
time { color: var(--muted); font-size: 0.75rem; line-height: 1.75rem; }
@media (hover: hover) { header:not(:hover, :focus-within) .button { opacity: 0; } }
.work { position: relative; display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.5rem; padding: 0.5rem 0 0 var(--rail); }
.work::before { content: ''; position: absolute; inset: 0 auto 0.875rem 5px; border-left: 1px solid var(--edge); }
.work > .prose { margin-block: 0.125rem; }
.aside { position: relative; color: var(--muted); font-size: 0.8125rem; }
.aside summary { width: fit-content; gap: 0.125rem; min-height: 1.5rem; }
.aside[open] summary .icon { rotate: 90deg; }
.thought { max-width: 46rem; white-space: pre-wrap; }
.light { position: absolute; left: calc(1px - var(--rail)); width: 9px; height: 9px; border-radius: 50%; background: var(--accent); box-shadow: 0 0 0 3px var(--page); }
footer { position: relative; min-height: 1.75rem; }
footer::before { content: ''; position: absolute; left: calc(5px - var(--rail)); width: 0.625rem; border-top: 1px solid var(--edge); }
.tools { display: flex; }
.reset { display: flex; align-items: center; gap: 0.75rem; margin-top: 1.75rem; color: var(--muted); font-size: 0.75rem; }
.reset::before, .reset::after { content: ''; flex: 1; border-top: 1px dashed var(--edge); }
.edit { display: grid; gap: 0.5rem; font-size: 0.75rem; }
.edit textarea { min-height: 4rem; max-height: 40vh; padding: 0.5rem 0.75rem; border: 1px solid var(--edge); border-radius: 6px; background: var(--raised); font-size: 1rem; field-sizing: content; resize: none; }
@media (max-width: 48rem) { .turn { --rail: 1.25rem; } }
</style>
