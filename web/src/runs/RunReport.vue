<script setup lang="ts">
import { computed, reactive, ref, shallowRef } from 'vue'
import ProblemNote from '../components/ProblemNote.vue'
import { call, useTask } from '../lib/api'
import { href } from '../lib/route'
import AttemptView from './AttemptView.vue'
import { byCase, cost, percent, time, when, type Attempt, type Comparison, type Run } from './runs'

// One run, or two side by side with the earlier first.
const props = defineProps<{ ids: string[] }>()
const runs = shallowRef<Run[]>([])
const comparison = shallowRef<Comparison>()
const onlyNotable = ref(false)
const opened = reactive(new Set<string>())
const { error, attempt, retry } = useTask()
attempt(async () => {
  const ids = props.ids.map(encodeURIComponent)
  if (ids[1]) comparison.value = await call('GET', `runs/${ids[1]}/against/${ids[0]}`)
  runs.value = await Promise.all(ids.map((id) => call<Run>('GET', `runs/${id}`)))
})

function verdict(attempts: Attempt[]): { text: string; tone: string } {
  const passed = attempts.filter((a) => a.status === 'passed').length
  if (!attempts.length) return { text: 'Not in this run', tone: '' }
  const [word, tone] = passed === attempts.length ? ['Passed', 'good'] : attempts.some((a) => a.status === 'failed') ? ['Failed', 'bad'] : ['Error', 'warn']
  return { text: attempts.length > 1 ? `${passed} of ${attempts.length} passed` : word, tone }
}

const cases = computed(() => {
  const sides = runs.value.map(byCase)
  const changes = new Map(comparison.value?.changes.map((change) => [change.name, change.kind]))
  return [...new Set(sides.flatMap((side) => [...side.keys()]))]
    .map((name) => ({ name, change: changes.get(name), sides: sides.map((side) => side.get(name) ?? []) }))
    .filter((c) => !onlyNotable.value || (comparison.value ? c.change || !c.sides[1].length : verdict(c.sides[0]).tone !== 'good'))
})
</script>

<template>
  <a :href="href('runs')">All runs</a>
  <ProblemNote :text="error" @retry="retry" />
  <template v-if="runs.length">
    <div class="sides">
      <section v-for="({ report, metadata }, i) in runs" :key="i" class="card">
        <h2>{{ percent(report.summary.pass_rate) }} <span class="muted">{{ report.summary.passed }} of {{ report.summary.total_tests }} passed</span></h2>
        <p v-if="report.repeat > 1" class="muted">95% interval {{ report.summary.pass_rate_interval.map(percent).join(' to ') }}</p>
        <p>{{ report.model }} · prompt {{ metadata.prompt_version.version }}<template v-if="metadata.git_commit"> · <code>{{ metadata.git_commit.slice(0, 7) }}</code></template></p>
        <p class="muted">{{ when(runs[i]) }} · {{ cost(report.summary) }} · {{ time(report.summary.wall_time_ms) }}{{ report.replayed ? ' · replayed' : '' }}</p>
        <p><span v-for="(score, name) in report.summary.average_scores" :key="name" class="tag average">{{ name }} {{ score.toFixed(2) }}</span></p>
        <p v-for="(why, tool) in report.summary.denied_tools" :key="tool" class="denied">Denied {{ tool }}: {{ why }}</p>
      </section>
    </div>
    <p v-if="comparison" class="card" :class="{ bad: comparison.regressed }" role="status">{{ comparison.verdict }}</p>
    <label class="row"><input v-model="onlyNotable" type="checkbox" />{{ comparison ? 'Only cases that changed' : 'Only cases that did not pass' }}</label>
    <div>
      <details v-for="c in cases" :key="c.name" @toggle="opened.add(c.name)">
        <summary class="row">
          <span class="grow clip">{{ c.name }}</span>
          <span v-if="c.change" class="muted">{{ c.change }}</span>
          <span v-for="(attempts, i) in c.sides" :key="i" class="tag verdict" :class="verdict(attempts).tone">{{ verdict(attempts).text }}</span>
        </summary>
        <div v-if="opened.has(c.name)" class="sides transcripts">
          <div v-for="(attempts, i) in c.sides" :key="i">
            <AttemptView v-for="a in attempts" :key="a.attempt" :attempt="a" :numbered="attempts.length > 1" />
          </div>
        </div>
      </details>
    </div>
  </template>
</template>

<style scoped>
.sides { display: grid; grid-auto-columns: minmax(0, 1fr); grid-auto-flow: column; gap: 1rem; }
.card { padding: 0.75rem 1rem; border: 1px solid var(--line); border-radius: 8px; overflow-wrap: anywhere; }
h2 { font-size: 1.5rem; font-weight: 500; }
h2 span { font-size: 0.875rem; font-weight: 400; }
.average { margin: 0.375rem 0.375rem 0 0; }
.denied { margin-top: 0.375rem; color: var(--warn); }
input { accent-color: var(--accent); }
details { border-bottom: 1px solid var(--line); }
summary { padding: 0.5rem; }
summary:hover, details[open] > summary { background: var(--sunken); }
.verdict { justify-content: center; min-width: 4.5rem; }
.transcripts { padding: 0.5rem; }
.good { background: var(--good-wash); color: var(--good); }
.bad { background: var(--bad-wash); color: var(--bad); }
.warn { background: var(--warn-wash); color: var(--warn); }
@media (max-width: 48rem) { .sides { grid-auto-flow: row; } }
</style>
