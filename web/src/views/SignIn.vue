<script setup lang="ts">
import { onMounted, ref, useTemplateRef } from 'vue'
import ProblemNote from '../components/ProblemNote.vue'
import icon from '../icon.svg'
import { call, loadInfo, useTask } from '../lib/api'

defineProps<{ label: string }>()
const { busy, error, attempt } = useTask()
const token = ref('')
const field = useTemplateRef('field')
const exposed = !isSecureContext

const signIn = (): Promise<boolean> => attempt(() => call('POST', 'sign-in', { token: token.value }).then(loadInfo))
onMounted(() => {
  document.title = 'Sign in · Ferrule'
  field.value?.focus()
})
</script>

<template>
  <main>
    <form @submit.prevent="signIn">
      <h1 class="row"><img :src="icon" alt="" width="26" height="26" />Sign in to Ferrule</h1>
      <label>
        Your {{ label }}
        <input ref="field" v-model="token" class="field" type="password" autocomplete="current-password" required />
      </label>
      <ProblemNote :text="error" />
      <button class="button primary" :disabled="busy">Sign in</button>
      <p class="muted">The server keeps it encrypted, and never shows it to a model.</p>
      <p v-if="exposed" class="exposed">This connection is not encrypted, so others on the network could read it.</p>
    </form>
  </main>
</template>

<style scoped>
main { display: grid; place-items: center; min-height: 100dvh; padding: 1rem; background: var(--side); }
form { display: grid; gap: 1rem; width: min(100%, 24rem); padding: 1.75rem; border: 1px solid var(--line); border-radius: 10px; background: var(--raised); box-shadow: var(--shadow); }
h1 { gap: 0.625rem; margin-bottom: 0.25rem; font-size: 1.125rem; font-weight: 600; }
label { display: grid; gap: 0.375rem; font-weight: 500; }
.field, .button { height: 2.25rem; }
p { font-size: 0.75rem; }
.exposed { color: var(--warn); }
</style>
