<script setup lang="ts">
import CodeText from './CodeText.vue'

defineProps<{ label: string }>()
const text = defineModel<string>({ required: true })
</script>

<!-- The text area is transparent, over a coloured copy that also gives it its height. -->
<template>
  <div class="editor">
    <div class="layers">
      <pre aria-hidden="true"><CodeText :text="`${text}\n`" /></pre>
      <textarea id="message" v-model="text" :aria-label="label" spellcheck="false" autocapitalize="off" autocomplete="off" />
    </div>
  </div>
</template>

<style scoped>
.editor { max-height: 36vh; overflow-y: auto; }
.layers { position: relative; }
pre, textarea { min-height: 5.5rem; padding: 0.625rem 0.75rem; font: 0.8125rem/1.6 var(--mono); white-space: pre-wrap; overflow-wrap: anywhere; }
textarea { position: absolute; inset: 0; width: 100%; height: 100%; overflow: hidden; border: 0; outline: 0; background: none; color: transparent; caret-color: var(--ink); resize: none; }
textarea::selection { background: color-mix(in srgb, var(--accent) 25%, transparent); }
</style>
