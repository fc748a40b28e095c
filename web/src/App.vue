<script setup lang="ts">
import { computed, defineAsyncComponent } from 'vue'
import ProblemNote from './components/ProblemNote.vue'
import { info, loadInfo, useTask } from './lib/api'
import { route } from './lib/route'
import AgentPage from './views/AgentPage.vue'
import SignIn from './views/SignIn.vue'

const RunsPage = defineAsyncComponent(() => import('./runs/RunsPage.vue'))
const { error, attempt, retry } = useTask()
const agent = computed(() => info.value?.agents?.find((a) => a.name === route.value.agent) ?? info.value?.agents?.[0])
attempt(loadInfo)
</script>

<template>
  <AgentPage v-if="agent" :key="`${info!.user}/${agent.name}`" :agent="agent" />
  <RunsPage v-else-if="info?.tests" :agent="info.tests" />
  <SignIn v-else-if="info?.sign_in" :label="info.sign_in" />
  <main v-else-if="error" class="column"><ProblemNote :text="error" @retry="retry" /></main>
</template>

<style scoped>
main.column { padding-top: 20vh; }
</style>
