<script setup lang="ts">
import type { VNodeChild } from 'vue'
import { renderMarkdown } from '../lib/markdown'

const props = defineProps<{ text: string }>()
const Content = ({ text }: { text: string }): VNodeChild => renderMarkdown(text)
</script>

<template>
  <div class="prose"><Content :text="props.text" /></div>
</template>

<style>
.prose { min-width: 0; font-size: 0.9375rem; line-height: 1.6; overflow-wrap: anywhere; }
.prose :where(ul, ol, h3, h4, blockquote) { margin-block: 0; }
.prose > * + *, .prose li > * + *, .prose blockquote > * + * { margin-top: 0.625rem; }
.prose :where(p, ul, ol) { max-width: 46rem; }
.prose :where(ul, ol) { padding-left: 1.375rem; }
.prose li + li, .prose li > :is(ul, ol) { margin-top: 0.1875rem; }
.prose ::marker { color: var(--muted); }
.prose :is(h3, h4, strong, th) { font-size: inherit; font-weight: 600; }
.prose > * + :is(h3, h4) { margin-top: 1.125rem; }
.prose :not(pre) > code { padding: 0.05em 0.3em; border-radius: 3px; background: var(--hover); font-size: 0.86em; }
.prose blockquote { margin-inline: 0; padding-left: 0.75rem; border-left: 2px solid var(--edge); color: var(--muted); }
.prose hr { border: 0; border-top: 1px solid var(--line); }
.prose .table { overflow-x: auto; }
.prose table { border-collapse: collapse; font-size: 0.8125rem; overflow-wrap: normal; }
.prose :is(th, td) { padding: 0.3rem 1.25rem 0.3rem 0; border-bottom: 1px solid var(--line); text-align: left; }
.prose .right { text-align: right; }
.prose .center { text-align: center; }
</style>
