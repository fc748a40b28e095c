<script setup lang="ts">
import { theme } from '../lib/theme'
import AppIcon from './AppIcon.vue'

const next: Record<string, string> = { system: 'light', light: 'dark', dark: 'system' }
</script>

<template>
  <button class="button quiet" :aria-label="`Theme: ${theme}`" title="Change the theme" @click="theme = next[theme] ?? 'system'">
    <AppIcon name="theme" />{{ theme[0].toUpperCase() + theme.slice(1) }}
  </button>
</template>
