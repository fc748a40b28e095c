// The messages of the REST API, as server/openapi.yaml describes them.

export interface Info {
  version: string
  sign_in?: string
  user?: string
  agents?: Agent[]
  /** The agent whose test runs are served, by "ferrule test view". */
  tests?: string
}

export interface Agent {
  name: string
  description?: string
  note?: string
  setup?: string
  model: string
  models: Model[]
  actions?: Action[]
}

export interface Model {
  id: string
  name: string
  available: boolean
}

export interface Action {
  name: string
  title: string
  description?: string
  group?: string
  question?: string
  tool: string
  input?: Record<string, unknown>
  edit?: string
  browse?: string
}

export interface ActionResult {
  text: string
  display?: Display
}

export interface SessionInfo {
  id: string
  title: string
  updated: string
}

export interface Message {
  text?: string
  model?: string
  replace?: number
  retry?: boolean
}

export interface Block {
  kind: string
  text?: string
}

export interface SessionEvent {
  kind: string
  seq?: number
  time?: string
  parent?: string
  text?: string
  call_id?: string
  model?: string
  to?: number
  epoch?: { clear?: boolean; summary?: string }
  blocks?: Block[]
  reply?: { message: { blocks: Block[] | null } }
  call?: ToolCall
  approval?: Approval
  decision?: Decision
  result?: Result
}

export interface ToolCall {
  id: string
  name: string
  input: unknown
  output?: Block[]
  display?: Display
  failed?: boolean
  denied?: boolean
  duration?: number
}

export interface Approval {
  id: string
  tool: string
  input: unknown
  reason?: string
  display?: Display
  questions?: Question[]
  suggest?: string[]
}

export interface Question {
  question: string
  options: { label: string; description?: string }[] | null
  multiSelect?: boolean
}

export interface Decision {
  allow: boolean
  message?: string
  always?: boolean
  answers?: Record<string, string>
  by?: string
}

export interface Result {
  text: string
  model?: string
  usage: Usage
  cost: number
  unpriced?: boolean
  cache_saved?: number
  duration: number
  failure?: string
  error?: string
}

export interface Usage {
  input_tokens: number
  output_tokens: number
  cache_read_input_tokens: number
  cache_creation_input_tokens: number
}

export interface Display {
  id: string
  kind: 'table' | 'diff' | 'image' | 'graph' | 'markdown'
  rows?: number
  title?: string
  note?: string
  table?: Table
  diff?: Change[]
  image?: { media_type: string; data: string; text?: string }
  graph?: Graph
  markdown?: string
}

/** Reads a stored display with up to limit rows. A limit of 0 means all. */
export type DisplayLoader = (id: string, limit: number) => Promise<Display>

export type Cell = string | number | bigint | boolean | null

export interface Table {
  columns: string[]
  rows: Cell[][] | null
  links?: (string[] | null)[]
}

export interface Change {
  action: string
  subject: string
  link?: string
  fields?: { field: string; old: string; new: string }[]
  patch?: string
  note?: string
}

export interface Graph {
  nodes: GraphNode[] | null
  edges: { from: string; to: string; label?: string }[] | null
}

export interface GraphNode {
  id: string
  label: string
  detail?: string
  group?: string
  link?: string
  rank: number
}
