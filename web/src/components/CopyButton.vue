<script setup lang="ts">
import { ref } from 'vue'
import AppIcon from './AppIcon.vue'

const props = defineProps<{ text: string; label: string }>()
const available = isSecureContext // browsers offer no clipboard over plain HTTP
const copied = ref(false)

async function copy(): Promise<void> {
  await navigator.clipboard.writeText(props.text)
  copied.value = true
  setTimeout(() => (copied.value = false), 1500)
}
</script>

<template>
  <button v-if="available" type="button" class="button quiet" :title="label" :aria-label="copied ? 'Copied' : label" @click="copy">
    <AppIcon :name="copied ? 'check' : 'copy'" />
  </button>
</template>
