import { shallowRef } from 'vue'

/** The address after "#": /AGENT, /AGENT/chat/SESSION, /AGENT/run/ACTION or /AGENT/saved. */
export interface Route {
  agent: string
  view: string
  id: string
}

function read(): Route {
  const [, agent = '', view = '', id = ''] = location.hash.split('/').map((part) => new URLSearchParams(`=${part}`).get('') ?? '')
  return { agent, view, id }
}

export const route = shallowRef(read())
addEventListener('hashchange', () => (route.value = read()))

export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join('/')}`
}

export function go(...parts: string[]): void {
  location.hash = href(...parts)
  route.value = read()
}
