import { ref, watch, type Ref } from 'vue'

/** A value that this browser remembers. */
export function remembered(key: string, initial: string): Ref<string> {
  const value = ref(localStorage.getItem(`ferrule.${key}`) ?? initial)
  watch(value, (text) => localStorage.setItem(`ferrule.${key}`, text), { flush: 'sync' })
  return value
}

export function download(title: string, extension: string, content: Blob): void {
  const link = document.createElement('a')
  link.href = URL.createObjectURL(content)
  link.download = `${title.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 8).join('-') ?? 'ferrule'}.${extension}`
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000)
}

/** The attributes of a link out of the page, or undefined if following it would not be safe. */
export function outbound(url?: string): { href: string; target: string; rel: string } | undefined {
  return url && /^(https?:\/\/|mailto:)/i.test(url) ? { href: url, target: '_blank', rel: 'noopener noreferrer' } : undefined
}
