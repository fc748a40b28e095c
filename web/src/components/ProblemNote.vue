<script setup lang="ts">
import { sentence } from '../lib/format'
import AppIcon from './AppIcon.vue'

// onRetry is a prop so that the button is there only if someone listens.
defineProps<{ text: string; onRetry?: () => unknown }>()
</script>

<template>
  <div v-if="text" class="problem" role="alert">
    <AppIcon name="alert" class="sign" />
    <p class="grow">{{ sentence(text) }}</p>
    <button v-if="onRetry" type="button" class="button" @click="onRetry()"><AppIcon name="retry" />Retry</button>
  </div>
</template>

<style scoped>
.problem { display: flex; align-items: flex-start; gap: 0.5rem; padding: 0.4375rem 0.4375rem 0.4375rem 0.75rem; border: 1px solid color-mix(in srgb, var(--bad) 30%, transparent); border-radius: 6px; background: var(--bad-wash); font-size: 0.8125rem; }
.sign { margin-top: 0.5rem; color: var(--bad); }
p { padding-block: 0.3125rem; white-space: pre-wrap; overflow-wrap: anywhere; }
</style>
