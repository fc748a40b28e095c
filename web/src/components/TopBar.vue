<script setup lang="ts">
import { watchEffect } from 'vue'
import AppIcon from './AppIcon.vue'

const props = defineProps<{ title: string; note?: string }>()
watchEffect(() => (document.title = `${props.title} · Ferrule`))
</script>

<template>
  <header class="bar row">
    <button class="button quiet menu" popovertarget="drawer" aria-label="Menu"><AppIcon name="menu" /></button>
    <h1 class="grow clip">{{ title }}</h1>
    <slot />
    <span v-if="note" class="tag wide-only">{{ note }}</span>
  </header>
</template>

<style scoped>
.bar { flex: none; gap: 0.375rem; height: 3rem; padding-inline: 1rem 0.75rem; border-bottom: 1px solid var(--line); }
h1 { font-size: 0.875rem; font-weight: 500; }
.tag { margin-left: 0.25rem; padding: 0.1875rem 0.5rem; }
.menu { margin-left: -0.375rem; font-size: 1rem; }
@media (min-width: 48.01rem) { .menu { display: none; } }
</style>
