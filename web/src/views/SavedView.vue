<script setup lang="ts">
import ActionList from '../components/ActionList.vue'
import TopBar from '../components/TopBar.vue'
import type { Agent } from '../lib/types'

defineProps<{ agent: Agent }>()
</script>

<template>
  <TopBar title="Saved queries" :note="agent.note" />
  <div class="page">
    <div class="column">
      <p class="muted">Each of these runs when you open it, with no model and at no cost.</p>
      <ActionList :agent="agent" />
    </div>
  </div>
</template>

<style scoped>
.page { flex: 1; overflow-y: auto; }
.column { display: grid; gap: 1.5rem; padding-block: 2rem; }
</style>
