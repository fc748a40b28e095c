<script setup lang="ts">
import { computed, watchEffect } from 'vue'
import ThemeButton from '../components/ThemeButton.vue'
import { href, route } from '../lib/route'
import RunList from './RunList.vue'
import RunReport from './RunReport.vue'

// The address is /runs, /runs/RUN or /runs/EARLIER/LATER.
const props = defineProps<{ agent: string }>()
const ids = computed(() => [route.value.view, route.value.id].filter(Boolean))
watchEffect(() => (document.title = `Test runs of ${props.agent} · Ferrule`))
</script>

<template>
  <header class="row">
    <h1 class="grow clip"><a :href="href('runs')">Test runs of {{ agent }}</a></h1>
    <ThemeButton />
  </header>
  <main class="column">
    <RunReport v-if="ids.length" :key="ids.join()" :ids="ids" />
    <RunList v-else />
  </main>
</template>

<style scoped>
header { height: 3rem; padding-inline: 1rem 0.75rem; border-bottom: 1px solid var(--line); }
h1 { font-size: 0.875rem; font-weight: 500; }
h1 a { color: inherit; text-decoration: none; }
main { --column: 72rem; display: grid; grid-template-columns: minmax(0, 1fr); gap: 1.25rem; padding-block: 1.5rem 3rem; }
</style>
