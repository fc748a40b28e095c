<script setup lang="ts">
import { computed } from 'vue'
import { isSQL } from '../lib/format'

const props = defineProps<{ text: string }>()

const keywords =
  'select|from|where|join|left|right|full|inner|outer|cross|on|using|and|or|not|in|is|null|as|group|order|by|having|limit|offset|with|recursive|' +
  'union|all|except|intersect|distinct|case|when|then|else|end|like|glob|between|exists|desc|asc|over|partition|filter|collate|cast'
const pattern = new RegExp(`(--.*|'[^']*'?|\\b\\d[\\d.]*\\b|\\b(?:${keywords})\\b)`, 'i')

function classOf(token: string): string {
  return token.startsWith('--') ? 'muted' : /^['\d]/.test(token) ? 'literal' : 'keyword'
}

// Splitting on a group leaves the matches at the odd places.
const parts = computed(() => (isSQL(props.text) && props.text.length < 20_000 ? props.text.split(pattern) : [props.text]))
</script>

<template>
  <code><span v-for="(part, i) in parts" :key="i" :class="i % 2 ? classOf(part) : undefined">{{ part }}</span></code>
</template>

<style scoped>
.keyword { color: var(--blue); }
.literal { color: var(--good); }
</style>
