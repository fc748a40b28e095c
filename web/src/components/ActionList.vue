<script setup lang="ts">
import { computed } from 'vue'
import { href } from '../lib/route'
import type { Action, Agent } from '../lib/types'
import AppIcon from './AppIcon.vue'

// With onAsk, an example question goes to the model, and its saved query is the second choice.
const props = defineProps<{ agent: Agent; onAsk?: (question: string) => unknown }>()

const groups = computed(() => {
  const byName = new Map<string, Action[]>()
  for (const action of props.agent.actions ?? []) {
    if (action.group) byName.set(action.group, [...(byName.get(action.group) ?? []), action])
  }
  return byName
})
</script>

<template>
  <div class="groups">
    <section v-for="[name, actions] in groups" :key="name">
      <h2 class="caption">{{ name }}</h2>
      <ul>
        <li v-for="action in actions" :key="action.name">
          <template v-if="onAsk && action.question">
            <button class="entry grow" @click="onAsk(action.question)">{{ action.question }}</button>
            <a class="button quiet" :href="href(agent.name, 'run', action.name)" title="Run the saved query, with no model" :aria-label="`Run the saved query: ${action.title}`"><AppIcon name="play" /></a>
          </template>
          <a v-else class="entry grow row" :href="href(agent.name, 'run', action.name)" :title="action.description">
            <span class="grow">{{ action.question ?? action.title }}</span><AppIcon name="play" class="muted" />
          </a>
        </li>
      </ul>
    </section>
  </div>
</template>

<style scoped>
.groups { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 22rem), 1fr)); gap: 1.5rem 2.5rem; }
h2 { padding-bottom: 0.375rem; border-bottom: 1px solid var(--edge); }
ul { margin: 0; padding: 0; list-style: none; }
li { display: flex; align-items: center; border-bottom: 1px solid var(--line); }
.entry { padding: 0.4375rem 0.4rem 0.4375rem 0; color: inherit; text-align: left; text-decoration: none; }
.entry:hover, .entry:hover .icon { color: var(--accent); }
.entry .icon { font-size: 0.8125rem; }
</style>
