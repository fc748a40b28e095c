import { textOf } from './format'
import type { Approval, Decision, Result, SessionEvent, ToolCall } from './types'

export interface Step {
  kind: 'step'
  call: ToolCall
  ended: boolean
  nested: boolean
  progress?: string
}

export interface Ask {
  kind: 'ask'
  approval: Approval
  decision?: Decision
}

export type Item = Step | Ask | { kind: 'text' | 'thinking' | 'notice'; text: string }

/** A prompt and all that followed from it. */
export interface Turn {
  seq: number
  prompt: string
  time?: string
  items: Item[]
  /** The reply in progress. */
  draft: { text: string; thinking: string; notice: string }
  /** One for each attempt that has ended. */
  results: Result[]
  ended: boolean
  /** Where the context was reset after it, if it was. */
  reset?: number
}

export function clearDraft(turn?: Turn): void {
  if (turn) turn.draft = { text: '', thinking: '', notice: '' }
}

/** Folds one event, stored or live, into a session's turns. */
export function fold(turns: Turn[], e: SessionEvent): void {
  if (e.parent && !e.call && !e.call_id) return // of a subagent, only calls and approvals are shown
  const turn = turns.at(-1)
  const text = e.text ?? ''
  if (e.kind === 'prompt') {
    turns.push({ seq: e.seq ?? 0, prompt: textOf(e.blocks), time: e.time, items: [], draft: { text: '', thinking: '', notice: '' }, results: [], ended: false })
    return
  }
  if (!turn) return
  const step = (id?: string): Step | undefined => turn.items.findLast((item): item is Step => item.kind === 'step' && item.call.id === id && !item.ended)

  switch (e.kind) {
    case 'rewind':
      while (turns.length > 0 && turns.at(-1)!.seq >= e.to!) turns.pop()
      return
    case 'epoch':
      if (e.epoch?.summary) turn.items.push({ kind: 'notice', text: 'Earlier messages were summarised to make room.' })
      else if (e.epoch?.clear) turn.reset = e.seq
      return
    case 'done':
      // What had arrived of a reply that never finished is only in the result.
      if (e.result!.failure && e.result!.text && !turn.items.some((item) => item.kind === 'text' && item.text === e.result!.text)) {
        turn.items.push({ kind: 'text', text: e.result!.text }, { kind: 'notice', text: 'This reply was cut short.' })
      }
      clearDraft(turn)
      turn.results.push(e.result!)
      turn.ended = true
      return
    case 'text':
    case 'thinking':
      turn.draft[e.kind] += text
      turn.draft.notice = ''
      break
    case 'retry':
      turn.draft = { text: '', thinking: '', notice: `Trying again: ${text}` }
      break
    case 'notice':
      turn.draft.notice = text
      break
    case 'reply':
      clearDraft(turn)
      for (const kind of ['thinking', 'text'] as const) {
        const said = textOf(e.reply?.message.blocks, kind)
        if (said.trim()) turn.items.push({ kind, text: said })
      }
      break
    case 'switch':
      turn.items.push({ kind: 'notice', text: `Switched to ${e.model}: ${text}` })
      break
    case 'tool_start':
    case 'tool_end': {
      const now: Step = { kind: 'step', call: e.call!, ended: e.kind === 'tool_end', nested: !!e.parent }
      const started = step(e.call!.id)
      // What a call shows after asking belongs below the question.
      if (started && turn.items.at(-1)?.kind === 'ask') turn.items.splice(turn.items.indexOf(started), 1)
      else if (started) return void Object.assign(started, now)
      turn.items.push(now)
      break
    }
    case 'progress': {
      const running = step(e.call_id)
      if (running) running.progress = text
      break
    }
    case 'ask':
      turn.items.push({ kind: 'ask', approval: e.approval! })
      break
    case 'answer':
      for (const item of turn.items) if (item.kind === 'ask' && item.approval.id === text) item.decision = e.decision
      break
    default:
      return
  }
  turn.ended = false // a retry goes on with a turn that had ended
}
