import type { Graph, GraphNode } from './types'

type Edges = NonNullable<Graph['edges']>

/** One node, or several that are alike and have the same links. It takes its ID and rank from the first. */
export interface Box extends GraphNode {
  members: (GraphNode & { x: number; y: number })[]
  x: number
  y: number
  width: number
  height: number
  colour: number
}

export interface Wire {
  from: string
  to: string
  path: string
  label: string
  x: number
  y: number
}

export interface Layout {
  width: number
  height: number
  boxes: Box[]
  wires: Wire[]
  groups: string[]
  /** Whether there is room for every wire's label. In a mesh they would cover each other. */
  labelled: boolean
}

const margin = 14
const column = 860 // about the width of a conversation
const crowded = 12 // a rank with more nodes than this has its twins put together
const line = 17
const [nameLetter, detailLetter] = [7, 5.8] // typical widths

/** Lays a graph out in its ranks: downwards, or rightwards if a rank is too wide for that. */
export function layOut(graph: Graph): Layout {
  const edges = graph.edges ?? []
  const ranks = order(graph.nodes ?? [], edges)
  const groups = [...new Set(ranks.flat().flatMap((node) => node.group || []))]
  const layers = ranks.map((nodes) => twins(nodes, edges).map((members) => boxOf(members, groups)))
  const boxes = layers.flat()
  const pairs = pair(boxes, edges)
  const labelled = pairs.length < boxes.length && boxes.length <= 24
  const labelWidth = labelled ? largest(edges, (edge) => edge.label?.length ?? 0) * detailLetter : 0
  const width = Math.max(labelWidth, largest(boxes, (box) => box.width))
  const rightwards = largest(layers, (layer) => layer.length) * (width + 20) > column
  for (const layer of layers) {
    const shared = rightwards ? largest(layer, (box) => box.width) : width
    for (const box of layer) box.width = shared
  }

  const [across, along, breadth, depth] = rightwards ? (['y', 'x', 'height', 'width'] as const) : (['x', 'y', 'width', 'height'] as const)
  const [between, beyond] = rightwards ? [10, Math.max(54, labelWidth + 16)] : [20, 46]
  const span = (layer: Box[]): number => layer.reduce((sum, box) => sum + box[breadth] + between, -between)
  const widest = largest(layers, span)
  let reached = margin
  for (const layer of layers) {
    // Spreading a short rank out keeps its wires apart.
    const spread = rightwards ? Math.min(40, (widest - span(layer)) / layer.length) : 0
    let at = margin + (widest - span(layer) - spread * (layer.length - 1)) / 2
    for (const box of layer) {
      box[across] = at
      box[along] = reached
      at += box[breadth] + between + spread
    }
    reached += largest(layer, (box) => box[depth]) + beyond
  }

  const wires = pairs.map(({ a, b, labels }) => {
    const label = labels.length > 2 ? `${labels.length} links` : labels.filter(Boolean).join(', ')
    const point = (forward: number, sideways: number): number[] => (rightwards ? [forward, sideways] : [sideways, forward])
    const [start, end] = [a, b].map((box) => box[across] + box[breadth] / 2)
    const peers = layers.find((layer) => layer.includes(a) && layer.includes(b))
    if (peers && Math.abs(peers.indexOf(a) - peers.indexOf(b)) === 1) {
      const middle = a[along] + a[depth] / 2
      const [x, y] = point(rightwards ? middle : a.y - 9, (start + end) / 2)
      return { from: a.id, to: b.id, path: `M${point(middle, start)}L${point(middle, end)}`, label, x, y } // the boxes cover its ends
    }
    const [leaves, arrives] = [a[along] + a[depth], b[along] + (peers ? b[depth] : 0)]
    const bend = (leaves + arrives) / 2 + (peers ? margin : 0)
    const [x, y] = point(bend, (start + end) / 2)
    return { from: a.id, to: b.id, path: `M${point(leaves, start)}C${point(bend, start)} ${point(bend, end)} ${point(arrives, end)}`, label, x, y }
  })
  return { width: largest(boxes, (box) => box.x + box.width) + margin, height: largest(boxes, (box) => box.y + box.height) + margin, boxes, wires, groups, labelled }
}

function largest<T>(items: T[], size: (item: T) => number): number {
  return items.reduce((most, item) => Math.max(most, size(item)), 0)
}

/** Sizes a box. One of several nodes lists their names in two columns, under what they have in common. */
function boxOf(nodes: GraphNode[], groups: string[]): Box {
  const [first] = nodes
  const name = largest(nodes, (node) => node.label.length) * nameLetter
  const several = nodes.length > 1
  const detail = several ? `${nodes.length} × ${first.detail || first.group || 'alike'}` : first.detail
  const members = nodes.map((node, i) => ({ ...node, x: 16 + (i % 2) * (name + 10), y: (detail ? 17 : 24) + Math.floor(i / 2) * line }))
  const width = Math.max(60, several ? 2 * name + 10 : name, (detail?.length ?? 0) * detailLetter) + 26
  return { ...first, detail, members, x: 0, y: 0, width, height: 22 + Math.ceil(nodes.length / 2) * line, colour: groups.indexOf(first.group ?? '') }
}

/** Puts together the nodes of a crowded rank that differ only in name, such as the servers of a rack. */
function twins(nodes: GraphNode[], edges: Edges): GraphNode[][] {
  if (nodes.length <= crowded) return nodes.map((node) => [node])
  const links = new Map(nodes.map((node) => [node.id, [] as string[]]))
  for (const { from, to, label } of edges) {
    links.get(from)?.push(JSON.stringify([to, label]))
    links.get(to)?.push(JSON.stringify([from, label]))
  }
  const alike = new Map<string, GraphNode[]>()
  for (const node of nodes) {
    const key = JSON.stringify([node.group, node.detail, links.get(node.id)!.sort()])
    if (!alike.get(key)?.push(node)) alike.set(key, [node])
  }
  return [...alike.values()]
}

/** Gathers the edges between each two boxes. A box's first node stands for its twins. */
function pair(boxes: Box[], edges: Edges): { a: Box; b: Box; labels: string[] }[] {
  const places = new Map(boxes.map((box, i) => [box.id, i]))
  const pairs = new Map<string, { a: Box; b: Box; labels: string[] }>()
  for (const edge of edges) {
    const [from, to] = [places.get(edge.from), places.get(edge.to)]
    if (from === undefined || to === undefined) continue
    const [a, b] = [Math.min(from, to), Math.max(from, to)]
    const key = `${a} ${b}`
    if (!pairs.has(key)) pairs.set(key, { a: boxes[a], b: boxes[b], labels: [] })
    pairs.get(key)!.labels.push(edge.label ?? '')
  }
  return [...pairs.values()]
}

/** Groups nodes by rank, and puts each near its neighbours above so that fewer edges cross. */
function order(nodes: GraphNode[], edges: Edges): GraphNode[][] {
  const neighbours = new Map(nodes.map((node) => [node.id, [] as string[]]))
  for (const { from, to } of edges) {
    neighbours.get(from)?.push(to)
    neighbours.get(to)?.push(from)
  }
  const placed = new Map<string, number>()
  const pull = (node: GraphNode): number => {
    const above = neighbours.get(node.id)!.flatMap((id) => placed.get(id) ?? [])
    return above.length ? above.reduce((sum, at) => sum + at) / above.length : 1
  }
  const ranks = [...new Set(nodes.map((node) => node.rank))].sort((a, b) => a - b)
  return ranks.map((rank) => {
    const layer = nodes.filter((node) => node.rank === rank).sort((a, b) => pull(a) - pull(b))
    layer.forEach((node, i) => placed.set(node.id, (i + 0.5) / layer.length))
    return layer
  })
}
