import type { Graph, GraphNode } from './types'

export interface Box extends GraphNode {
  x: number
  y: number
  width: number
  colour: number
}

export interface Layout {
  width: number
  height: number
  boxes: Box[]
  wires: { from: string; to: string; path: string; label: string; x: number; y: number }[]
  groups: string[]
}

export const boxHeight = 44
const margin = 24

/** Lays a graph out in its ranks: downwards, or rightwards if a rank is too wide for that. */
export function layOut(graph: Graph): Layout {
  const nodes = graph.nodes ?? []
  const edges = graph.edges ?? []
  const layers = order(nodes, edges)
  const groups = [...new Set(nodes.flatMap((node) => node.group || []))]
  const width = nodes.reduce((widest, node) => Math.max(widest, node.label.length * 7.4 + 30, (node.detail?.length ?? 0) * 6.2 + 30), 120)
  const most = Math.max(1, ...layers.map((layer) => layer.length))
  const rightwards = most * (width + 20) > 860
  const [across, along] = rightwards ? [boxHeight + 12, width + 130] : [width + 20, boxHeight + 52]

  const boxes = new Map<string, Box>()
  layers.forEach((layer, depth) =>
    layer.forEach((node, i) => {
      const place = [margin + (i + (most - layer.length) / 2) * across, margin + depth * along]
      const [x, y] = rightwards ? place.reverse() : place
      boxes.set(node.id, { ...node, x, y, width, colour: groups.indexOf(node.group ?? '') })
    }),
  )

  // Edges between the same two boxes are drawn once, with all of their labels.
  const pairs = new Map<string, { a: Box; b: Box; labels: string[] }>()
  for (const edge of edges) {
    const [a, b] = [boxes.get(edge.from), boxes.get(edge.to)].sort((p, q) => p!.rank - q!.rank || p!.id.localeCompare(q!.id))
    if (!a || !b) continue
    const key = JSON.stringify([a.id, b.id])
    if (!pairs.has(key)) pairs.set(key, { a, b, labels: [] })
    pairs.get(key)!.labels.push(edge.label ?? '')
  }
  const wires = [...pairs.values()].map(({ a, b, labels }) => {
    const peers = a.rank === b.rank
    const label = labels.length > 2 ? `${labels.length} links` : labels.filter(Boolean).join(', ')
    if (peers && Math.abs(a.x - b.x + a.y - b.y) < across + 1 && a !== b) {
      const [x, y] = [(a.x + b.x + width) / 2, (a.y + b.y + boxHeight) / 2]
      const path = `M${a.x + width / 2} ${a.y + boxHeight / 2}L${b.x + width / 2} ${b.y + boxHeight / 2}` // the boxes cover its ends
      return { from: a.id, to: b.id, path, label, x: rightwards ? x + width / 2 + 50 : x, y: rightwards ? y : y - boxHeight / 2 - 9 }
    }
    const exit = (box: Box): number[] => (rightwards ? [box.x + width, box.y + boxHeight / 2] : [box.x + width / 2, box.y + boxHeight])
    const [x1, y1] = exit(a)
    const [x2, y2] = peers ? exit(b) : rightwards ? [b.x, b.y + boxHeight / 2] : [b.x + width / 2, b.y]
    const bend = (rightwards ? x1 + x2 : y1 + y2) / 2 + (peers ? 26 : 0)
    return {
      from: a.id,
      to: b.id,
      path: rightwards ? `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2} ${y2}` : `M${x1} ${y1}C${x1} ${bend} ${x2} ${bend} ${x2} ${y2}`,
      label,
      x: rightwards ? bend : (x1 + x2) / 2,
      y: rightwards ? (y1 + y2) / 2 : bend,
    }
  })

  const all = [...boxes.values()]
  const extent = (end: (box: Box) => number): number => all.reduce((far, box) => Math.max(far, end(box)), 0) + margin + 8
  return { width: extent((box) => box.x + width), height: extent((box) => box.y + boxHeight), boxes: all, wires, groups }
}

/** Groups nodes by rank, and puts each near its neighbours above so that fewer edges cross. */
function order(nodes: GraphNode[], edges: NonNullable<Graph['edges']>): GraphNode[][] {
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
