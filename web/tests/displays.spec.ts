import { expect } from '@playwright/test'
import { ask, button, downloaded, expectAccessible, rows, test } from './fixtures'

test('with no key, the page is small, says how to connect, and runs every saved query', async ({ page, ferrule }) => {
  const { url } = await ferrule(['demo'], { ANTHROPIC_API_KEY: '' })
  const sizes = []
  page.on('requestfinished', (request) => sizes.push(request.sizes()))
  await page.goto(url, { waitUntil: 'networkidle' })
  expect((await Promise.all(sizes)).reduce((sum, size) => sum + size.responseBodySize, 0)).toBeLessThan(200_000)
  await expect(page.getByLabel('Connect a model')).toContainText('ANTHROPIC_API_KEY')
  await expectAccessible(page)

  const saved = await page.locator('a.entry').evaluateAll((links) => links.map((link) => link.href))
  expect(saved.length).toBeGreaterThan(5)
  for (const href of saved) {
    await page.goto(href)
    await expect(page.getByText('Saved query · no model')).toBeVisible()
    await expect(page.locator('tr.line, figure img, figure .box').first(), href).toBeVisible()
  }
})

test('the console browses tables, explains mistakes and charts', async ({ page, ferrule }) => {
  await page.goto(`${(await ferrule(['demo'])).url}/#/demo/run/sql-console`)
  await page.getByLabel('Find in tables').fill('sites')
  await button(page, 'sites').click()
  await expect(page.getByText('region_id → regions')).toBeVisible()
  await button(page, 'Show sites').click()
  await expect(rows(page).first()).toContainText('Albany')

  const run = (sql) => page.getByLabel('query').fill(sql).then(() => page.keyboard.press('Control+Enter'))
  await run('SELECT nme FROM sites')
  await expect(page.getByRole('alert')).toContainText('nme')
  await expect(rows(page)).toHaveCount(0)
  await run("SELECT 'a' AS k, 10 AS n UNION SELECT 'b', 5")
  await button(page, 'Chart').click()
  const [a, b] = await page.locator('dd .bar').evaluateAll((bars) => bars.map((bar) => bar.getBoundingClientRect().width))
  expect(a / b).toBeCloseTo(2)
  await expectAccessible(page)
})

test('a table of 50,000 rows scrolls, sorts, filters and exports whole', async ({ page, ferrule }) => {
  await page.goto((await ferrule(['demo'])).url)
  await ask(page, "sql WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) SELECT 'eth' || i AS port, i % 7 AS lane FROM n")
  await expect(page.locator('.total')).toHaveText('50,000 rows')
  await page.locator('.grid').evaluate((grid) => (grid.scrollTop = grid.scrollHeight))
  await expect(page.getByRole('cell', { name: 'eth50000' })).toBeInViewport()
  expect(await rows(page).count()).toBeLessThan(100)

  await page.reload() // so that only the first rows have been read
  await button(page, 'port').click()
  await expect(page.getByRole('columnheader', { name: 'port' })).toHaveAttribute('aria-sort', 'ascending')
  await button(page, 'port').click()
  await expect(rows(page).first()).toContainText('eth50000')
  await page.getByLabel('Filter rows').fill('eth4999')
  await expect(page.locator('.total')).toHaveText('11 of 50,000 rows')
  expect((await downloaded(page, 'Export CSV')).trim().split('\n')).toHaveLength(12)

  await page.reload()
  expect((await downloaded(page, 'Export CSV')).trim().split('\n')).toHaveLength(50_001)
})

// These displays are synthetic, and replace a real table on its way to the page.
test('diffs, graphs and images', async ({ page, ferrule }) => {
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="40"><rect width="80" height="40"/></svg>'
  const displays = [
    { diff: [{ action: 'update', subject: '<b>sw1', link: 'javascript:void(0)', fields: [{ field: 'status', old: 'active', new: 'offline' }], note: 'Mind the cable.' }] },
    { graph: { nodes: ['a', 'b', 'c'].map((id, i) => ({ id, label: `sw-${id}`, rank: Math.min(i, 1) })), edges: [{ from: 'a', to: 'b', label: 'uplink' }, { from: 'c', to: 'a' }] } },
    { image: { media_type: 'image/svg+xml', data: btoa(svg), text: 'A rack' } },
  ]
  await page.route('**/displays/*', (route) => route.fulfill({ json: displays.shift() }))
  await page.goto((await ferrule(['demo'])).url)
  await ask(page, 'sql SELECT 1')
  await expect(page.locator('.change')).toContainText(/<b>sw1.*active → offline.*Mind the cable/)
  await expect(page.locator('.change a')).toHaveCount(0)
  await ask(page, 'sql SELECT 2')
  await expect(page.locator('.graph path')).toHaveCount(2)
  await expect(page.locator('.graph svg')).toContainText('uplink')
  await ask(page, 'sql SELECT 3')
  await expect(page.getByAltText('A rack')).toHaveJSProperty('naturalWidth', 80)
  await expectAccessible(page)
})

test('a whole site, a rack and a cable path fit their cards', async ({ page, ferrule }) => {
  await page.goto((await ferrule(['demo'])).url)
  for (const [call, title] of [
    ['netbox_draw {"site": "Ashburn"}', 'Topology of Ashburn'],
    ['netbox_draw {"site": "Albany", "rack": "R12"}', 'Rack R12'],
    ['netbox_trace {"name": "alb-sw02", "port": "TenGigabitEthernet1/1/1"}', 'Paths of'],
  ]) {
    await ask(page, `call ${call}`)
    const picture = page.getByRole('figure', { name: title }).locator('.picture')
    await expect(picture.locator('svg, img')).toBeVisible()
    expect(await picture.evaluate((e) => [e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight])).toEqual([0, 0])
  }
  // Twins share a box, but each keeps its name: 54 devices, and 4 things outside the site.
  await expect(page.getByRole('figure', { name: 'Topology of Ashburn' }).locator('.label')).toHaveCount(58)
})
