<script setup lang="ts">
import { outbound } from '../lib/browser'
import type { Change } from '../lib/types'

defineProps<{ changes: Change[] }>()
const lineClass = (line: string): string => ({ '+': 'new', '-': 'old', '@': 'muted' })[line[0]] ?? ''
</script>

<template>
  <div v-for="(change, i) in changes" :key="i" class="change">
    <p class="row">
      <span class="tag" :class="change.action">{{ change.action }}</span>
      <component :is="outbound(change.link) ? 'a' : 'span'" v-bind="outbound(change.link)" class="subject">{{ change.subject }}</component>
    </p>
    <table v-if="change.fields?.length">
      <thead class="unseen"><tr><th>Field</th><th>Change</th></tr></thead>
      <tbody>
        <tr v-for="field in change.fields" :key="field.field">
          <th scope="row">{{ field.field }}</th>
          <td>
            <del v-if="change.action !== 'create'" class="old">{{ field.old || '(empty)' }}</del>
            <span v-if="change.action !== 'create' && change.action !== 'delete'" class="muted"> → </span>
            <ins v-if="change.action !== 'delete'" class="new">{{ field.new || '(empty)' }}</ins>
          </td>
        </tr>
      </tbody>
    </table>
    <pre v-if="change.patch"><span v-for="(line, n) in change.patch.trimEnd().split('\n')" :key="n" :class="lineClass(line)">{{ line || ' ' }}</span></pre>
    <p v-if="change.note" class="note">{{ change.note }}</p>
  </div>
</template>

<style scoped>
.change { display: grid; gap: 0.375rem; padding: 0.625rem 0.75rem; font-size: 0.8125rem; overflow-wrap: anywhere; }
.change + .change { border-top: 1px solid var(--line); }
.tag { justify-content: center; width: 3.5rem; text-transform: capitalize; }
.create, .new { background: var(--good-wash); color: var(--good); }
.delete, .old { background: var(--bad-wash); color: var(--bad); }
.update { background: var(--warn-wash); color: var(--warn); }
.subject { font-weight: 500; }
table, .note { margin-left: 4rem; border-spacing: 0; }
tbody th { width: clamp(6rem, 20vw, 11rem); padding: 0.125rem 0.75rem 0.125rem 0; color: var(--muted); font-weight: 400; text-align: left; vertical-align: top; }
del, ins { padding: 0.0625rem 0.25rem; border-radius: 3px; font: 0.75rem var(--mono); text-decoration: none; white-space: pre-wrap; }
pre { font-size: 0.75rem; white-space: pre-wrap; }
pre span { display: block; padding-inline: 0.375rem; }
.note { color: var(--warn); white-space: pre-wrap; }
@media (max-width: 48rem) { table, .note { margin-left: 0; } }
</style>
