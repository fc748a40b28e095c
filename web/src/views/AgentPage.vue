<script setup lang="ts">
import { computed, provide, useTemplateRef, watch } from 'vue'
import SideBar from '../components/SideBar.vue'
import { conversationsKey, useConversations } from '../lib/conversations'
import { route } from '../lib/route'
import type { Agent } from '../lib/types'
import ActionView from './ActionView.vue'
import ChatView from './ChatView.vue'
import SavedView from './SavedView.vue'

const props = defineProps<{ agent: Agent }>()
provide(conversationsKey, useConversations(props.agent.name))
const action = computed(() => (route.value.view === 'run' ? props.agent.actions?.find((a) => a.name === route.value.id) : undefined))
const drawer = useTemplateRef('drawer')
const main = useTemplateRef('main')

const closeDrawer = (): unknown => drawer.value?.togglePopover(false)
const skip = (): void => (document.getElementById('message') ?? main.value)?.focus()
watch(route, closeDrawer)
</script>

<template>
  <div class="shell">
    <button class="button skip" @click="skip">Skip to the main content</button>
    <!-- On a narrow screen the browser shows this as a popover, and on a wide one the styles keep it in place. -->
    <div id="drawer" ref="drawer" popover @click="($event.target as HTMLElement).closest('a') && closeDrawer()"><SideBar :agent="agent" /></div>
    <main ref="main" tabindex="-1">
      <ActionView v-if="action" :key="action.name" :agent="agent" :action="action" />
      <SavedView v-else-if="route.view === 'saved'" :agent="agent" />
      <ChatView v-else :id="route.view === 'chat' ? route.id : ''" :agent="agent" />
    </main>
  </div>
</template>

<style scoped>
.shell { position: relative; display: flex; height: 100dvh; overflow: hidden; }
main { display: flex; flex: 1; flex-direction: column; min-width: 0; outline: 0; }
#drawer { flex: none; height: 100%; margin: 0; padding: 0; border: 0; color: inherit; }
#drawer::backdrop { background: #06101466; }
@media (min-width: 48.01rem) { #drawer { position: static; display: block; } }
.skip { position: absolute; top: 0.5rem; left: 0.5rem; z-index: 1; }
.skip:not(:focus) { translate: 0 -200%; }
</style>
