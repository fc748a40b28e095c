import { onMounted, onUnmounted, ref, type Ref } from 'vue'

type Element = Readonly<Ref<HTMLElement | null>>

/** Keeps the end of growing content in sight, until the person scrolls up or starts to use it. */
export function useStickyScroll(scroller: Element, content: Element, enabled: () => boolean): { atEnd: Ref<boolean>; toEnd: () => void } {
  const atEnd = ref(true)
  let sticky = true
  let lastTop = 0

  function update(): void {
    const box = scroller.value
    if (!box) return
    if (sticky && enabled()) box.scrollTop = box.scrollHeight
    atEnd.value = box.scrollHeight - box.scrollTop - box.clientHeight < 40
  }

  function onScroll(): void {
    const box = scroller.value!
    atEnd.value = box.scrollHeight - box.scrollTop - box.clientHeight < 40
    if (atEnd.value || box.scrollTop < lastTop) sticky = atEnd.value
    lastTop = box.scrollTop
  }

  const observer = new ResizeObserver(update)
  onMounted(() => {
    observer.observe(content.value!)
    scroller.value!.addEventListener('scroll', onScroll, { passive: true })
    content.value!.addEventListener('click', (event) => {
      if ((event.target as HTMLElement).closest('summary, figure')) sticky = false // what they opened must not slide away
    })
  })
  onUnmounted(() => observer.disconnect())

  return {
    atEnd,
    toEnd: () => {
      sticky = true
      if (!enabled()) scroller.value?.scrollTo({ top: 0 })
      update()
    },
  }
}
