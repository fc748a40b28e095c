<script setup lang="ts">
import { computed, ref, shallowRef } from 'vue'
import ProblemNote from '../components/ProblemNote.vue'
import { call, useTask } from '../lib/api'
import { count, dollars } from '../lib/format'
import { go, href } from '../lib/route'
import { cost, percent, time, when, type Run } from './runs'
import TrendChart from './TrendChart.vue'

const stored = shallowRef<{ runs: Run[]; unread: string[] }>()
const chosen = ref<string[]>([])
const priced = computed(() => stored.value!.runs.filter((run) => !run.report.summary.unpriced))
const { error, attempt, retry } = useTask()
attempt(async () => (stored.value = await call('GET', 'runs')))
</script>

<template>
  <ProblemNote :text="error" @retry="retry" />
  <p v-if="stored && !stored.runs.length" class="muted">There are no runs yet. Each <code>ferrule test</code> saves one.</p>
  <template v-else-if="stored">
    <div class="charts">
      <TrendChart title="Pass rate" :runs="stored.runs" :value="(run) => run.report.summary.pass_rate" :format="percent" :top="100" />
      <TrendChart v-if="priced.length" title="Cost of a run" :runs="priced" :value="(run) => run.report.summary.cost_usd" :format="dollars" />
    </div>
    <div class="row">
      <h2 class="grow">{{ count(stored.runs.length, 'run') }}</h2>
      <span v-if="chosen.length !== 2" class="muted">Choose two to see them side by side</span>
      <button class="button primary" :disabled="chosen.length !== 2" @click="go('runs', ...[...chosen].sort())">Compare</button>
    </div>
    <div class="table">
      <table>
        <thead>
          <tr><th>Run</th><th>Passed</th><th>Model</th><th>Prompt</th><th>Commit</th><th>Cost</th><th>Time</th></tr>
        </thead>
        <tbody>
          <tr v-for="run in [...stored.runs].reverse()" :key="run.id">
            <td>
              <span class="row">
                <input v-model="chosen" type="checkbox" :value="run.id" :aria-label="`Choose the run of ${when(run)}`" />
                <a :href="href('runs', run.id)">{{ when(run) }}</a>
              </span>
            </td>
            <td>
              <b>{{ percent(run.report.summary.pass_rate) }}</b> <span class="muted">{{ run.report.summary.passed }} of {{ run.report.summary.total_tests }}</span>
              <span v-if="run.report.summary.errors" class="tag">{{ count(run.report.summary.errors, 'error') }}</span>
            </td>
            <td>{{ run.report.model }}<span v-if="run.report.replayed" class="tag">replayed</span></td>
            <td>{{ run.metadata.prompt_version.version }}</td>
            <td><code>{{ run.metadata.git_commit?.slice(0, 7) }}</code></td>
            <td>{{ cost(run.report.summary) }}</td>
            <td>{{ time(run.report.summary.wall_time_ms) }}</td>
          </tr>
        </tbody>
      </table>
    </div>
  </template>
  <ProblemNote v-if="stored?.unread.length" :text="`Left out:\n${stored.unread.join('\n')}`" />
</template>

<style scoped>
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, 26rem), 1fr)); gap: 1rem; }
h2 { font-size: 1rem; font-weight: 600; }
.table { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th { color: var(--muted); font-size: 0.75rem; font-weight: 600; text-align: left; }
th, td { padding: 0.4375rem 1rem 0.4375rem 0; border-bottom: 1px solid var(--line); }
b { font-weight: 600; }
input { accent-color: var(--accent); }
.tag { margin-left: 0.5rem; }
</style>
