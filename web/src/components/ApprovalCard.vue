<script setup lang="ts">
import { computed, reactive, ref } from 'vue'
import DisplayCard from '../displays/DisplayCard.vue'
import { useTask } from '../lib/api'
import { sentence } from '../lib/format'
import type { Ask } from '../lib/transcript'
import type { Decision, DisplayLoader } from '../lib/types'
import AppIcon from './AppIcon.vue'
import ProblemNote from './ProblemNote.vue'
import ToolInput from './ToolInput.vue'

const props = defineProps<{
  ask: Ask
  load?: DisplayLoader
  /** Absent when the turn is not waiting for an answer. */
  decide?: (id: string, decision: Decision) => Promise<void>
}>()
const { busy, error, attempt } = useTask()
const approval = computed(() => props.ask.approval)
const questions = computed(() => approval.value.questions ?? [])
const waiting = computed(() => !props.ask.decision && !!props.decide)
const shown = ref(!approval.value.display) // nobody approves what they could not see
const message = ref('')
const replies = reactive(questions.value.map(() => ({ chosen: [] as string[] | string, typed: '' })))
const answers = computed(() => replies.map(({ chosen, typed }) => [chosen, typed.trim()].flat().filter(Boolean).join(', ')))

const verdict = computed(() => {
  const decision = props.ask.decision
  if (!decision) return waiting.value ? (questions.value.length ? 'Your answer is needed' : 'Your approval is needed') : 'Not answered'
  const word = decision.allow ? (questions.value.length ? 'Answered' : 'Approved') : 'Declined'
  return decision.by ? `${word} by ${decision.by}` : word
})

function answer(decision: Decision): void {
  decision.message = message.value.trim() || undefined
  if (decision.allow && questions.value.length) decision.answers = Object.fromEntries(questions.value.map((q, i) => [q.question, answers.value[i]]))
  attempt(() => props.decide!(approval.value.id, decision))
}
</script>

<template>
  <div class="approval" :class="{ waiting }" role="group" :aria-label="verdict">
    <header>
      <p class="row verdict">
        <AppIcon :name="ask.decision ? (ask.decision.allow ? 'check' : 'close') : 'alert'" />
        <strong class="grow">{{ verdict }}</strong>
        <code class="muted">{{ approval.tool }}</code>
      </p>
      <p v-if="approval.reason">{{ sentence(approval.reason) }}</p>
      <p v-if="ask.decision?.message" class="muted">{{ sentence(ask.decision.message) }}</p>
    </header>
    <div class="subject">
      <DisplayCard v-if="approval.display" :display="approval.display" :load="load" @shown="shown = true" />
      <ToolInput v-else-if="!questions.length" :input="approval.input" />
      <fieldset v-for="(q, i) in questions" :key="i">
        <legend>{{ q.question }}</legend>
        <template v-if="waiting">
          <label v-for="option in q.options" :key="option.label" class="row">
            <input v-model="replies[i].chosen" :type="q.multiSelect ? 'checkbox' : 'radio'" :name="`${approval.id}-${i}`" :value="option.label" />
            <span>{{ option.label }} <span class="muted">{{ option.description }}</span></span>
          </label>
          <input v-model="replies[i].typed" class="field" placeholder="Or in your own words" :aria-label="`Your own answer to: ${q.question}`" />
        </template>
        <p v-else class="muted">{{ ask.decision?.answers?.[q.question] }}</p>
      </fieldset>
      <ProblemNote :text="error" />
    </div>
    <footer v-if="waiting" class="row">
      <input v-model="message" class="field note" placeholder="Note for the agent (optional)" aria-label="Note for the agent" />
      <button class="button" :disabled="busy" @click="answer({ allow: false })">Decline</button>
      <button v-if="approval.suggest?.length" class="button" :disabled="busy || !shown" @click="answer({ allow: true, always: true })">
        Always allow <code class="clip">{{ approval.suggest.join(', ') }}</code>
      </button>
      <button class="button primary" :disabled="busy || !shown || answers.includes('')" @click="answer({ allow: true })">
        {{ questions.length ? 'Answer' : 'Approve' }}
      </button>
    </footer>
  </div>
</template>

<style scoped>
.approval { min-width: 0; border: 1px solid var(--line); border-radius: 8px; }
header { padding: 0.625rem 0.75rem; border-radius: 7px 7px 0 0; background: var(--sunken); overflow-wrap: anywhere; }
.waiting { border-color: var(--warn-line); box-shadow: var(--shadow); }
.waiting header { background: var(--warn-wash); }
.waiting .verdict { color: var(--warn); }
strong { font-weight: 600; }
code { max-width: 14rem; font-size: 0.75rem; }
.subject { display: grid; gap: 0.625rem; padding: 0.75rem; }
fieldset { display: grid; gap: 0.375rem; min-width: 0; margin: 0; padding: 0; border: 0; accent-color: var(--accent); }
legend { margin-bottom: 0.375rem; padding: 0; font-weight: 500; }
footer { flex-wrap: wrap; justify-content: flex-end; padding: 0 0.75rem 0.75rem; }
.note { flex: 1 1 14rem; }
</style>
