import { watchEffect } from 'vue'
import { remembered } from './browser'

/** "system", "light" or "dark". */
export const theme = remembered('theme', 'system')
watchEffect(() => (document.documentElement.dataset.theme = theme.value))
