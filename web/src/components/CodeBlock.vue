<script setup lang="ts">
import CodeText from './CodeText.vue'
import CopyButton from './CopyButton.vue'

defineProps<{ text: string }>()
</script>

<template>
  <div class="code">
    <pre tabindex="0"><CodeText :text="text.trimEnd()" /></pre>
    <CopyButton class="copy" :text="text" label="Copy" />
  </div>
</template>

<style scoped>
.code { position: relative; min-width: 0; }
pre { max-height: 26rem; overflow: auto; padding: 0.625rem 2.5rem 0.625rem 0.75rem; border: 1px solid var(--line); border-radius: 6px; background: var(--sunken); color: var(--ink); font-size: 0.78rem; line-height: 1.6; white-space: pre-wrap; overflow-wrap: anywhere; }
.copy { position: absolute; top: 0.375rem; right: 0.375rem; }
</style>
