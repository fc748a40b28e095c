<script setup lang="ts">
import { argumentsOf } from '../lib/format'
import CodeBlock from './CodeBlock.vue'

defineProps<{ input: unknown }>()
</script>

<template>
  <div v-for="(argument, i) in argumentsOf(input)" :key="argument.name" class="argument">
    <template v-if="i === 0 || argument.text.length > 80 || argument.text.includes('\n')">
      <p class="caption">{{ argument.name }}</p>
      <CodeBlock :text="argument.text" />
    </template>
    <p v-else><span class="caption">{{ argument.name }}</span> {{ argument.text }}</p>
  </div>
</template>

<style scoped>
.argument { display: grid; gap: 0.25rem; font-size: 0.8125rem; }
</style>
