import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked'
import { h, type VNodeChild } from 'vue'
import CodeBlock from '../components/CodeBlock.vue'
import { outbound } from './browser'

/**
 * Renders Markdown as nodes and never as HTML, so markup in it stays text.
 * An image becomes a link: loading it would tell its host what was in the address.
 */
export function renderMarkdown(text: string): VNodeChild[] {
  return render(Lexer.lex(text, { gfm: true }))
}

function render(tokens: Token[] = []): VNodeChild[] {
  return (tokens as MarkedToken[]).map((token) => {
    switch (token.type) {
      case 'space':
      case 'def':
        return null
      case 'paragraph':
        return h('p', render(token.tokens))
      case 'heading':
        return h(token.depth < 3 ? 'h3' : 'h4', render(token.tokens))
      case 'blockquote':
      case 'strong':
      case 'em':
      case 'del':
        return h(token.type, render(token.tokens))
      case 'br':
      case 'hr':
        return h(token.type)
      case 'list':
        return h(token.ordered ? 'ol' : 'ul', { start: token.start === '' ? undefined : token.start }, token.items.map((item) => h('li', render(item.tokens))))
      case 'checkbox':
        return token.checked ? '☑ ' : '☐ '
      case 'code':
        return h(CodeBlock, { text: token.text })
      case 'codespan':
        return h('code', token.text)
      case 'table':
        return table(token)
      case 'link':
        return link(token.href, render(token.tokens))
      case 'image':
        return link(token.href, [`[image: ${token.text || token.href}]`])
      case 'text':
        return token.tokens ? render(token.tokens) : decode(token.text)
      case 'escape':
        return token.text
      default:
        return token.raw
    }
  })
}

function link(url: string, children: VNodeChild[]): VNodeChild {
  const attributes = outbound(url)
  return attributes ? h('a', { ...attributes, title: url }, children) : children
}

function table({ header, rows }: Tokens.Table): VNodeChild {
  const row = (tag: string, cells: Tokens.TableCell[]): VNodeChild => h('tr', cells.map((cell) => h(tag, { class: cell.align }, render(cell.tokens))))
  return h('div', { class: 'table', tabindex: 0 }, h('table', [h('thead', [row('th', header)]), h('tbody', rows.map((cells) => row('td', cells)))]))
}

function decode(text: string): string {
  return text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent ?? entity)
}
