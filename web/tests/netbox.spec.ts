import { expect } from '@playwright/test'
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { ask, button, expectAccessible, rows, test } from './fixtures'

// These need the real NetBox that "scripts/netbox up" describes.
const { NETBOX_URL, NETBOX_TOKEN, NETBOX_LIMITED_TOKEN } = process.env

// They reach it through a proxy that can fail, and share a cache because NetBox is slow to write its schema.
let address
let down
test.beforeAll(async () => {
  expect(NETBOX_URL, 'run: eval "$(scripts/netbox up)"').toBeTruthy()
  const proxy = createServer((from, to) => {
    if (down) return to.writeHead(500).end()
    const relay = (answer) => answer.pipe(to.writeHead(answer.statusCode, answer.headers))
    from.pipe(request(NETBOX_URL + from.url, { headers: from.headers }, relay).on('error', () => to.destroy()))
  })
  await new Promise((listening) => proxy.listen(0, '127.0.0.1', listening).unref())
  address = `http://127.0.0.1:${proxy.address().port}`
})

test.beforeEach(() => {
  const { outputDir } = test.info()
  test.setTimeout(180_000)
  down = false
  const cache = join(process.env.FERRULE_TEST_BIN, 'cache')
  mkdirSync(cache, { recursive: true })
  mkdirSync(outputDir, { recursive: true })
  symlinkSync(cache, join(outputDir, 'cache'))
})

async function signIn(page, url, token) {
  await page.goto(url)
  await page.getByLabel('Your NetBox API token').fill(token)
  await page.keyboard.press('Enter')
}

test('two people each see only what is theirs', async ({ page, browser, ferrule }, { outputDir }) => {
  const server = await ferrule(['serve', 'netbox', '--sign-in', 'netbox'], { NETBOX_URL: address })
  await signIn(page, server.url, '0'.repeat(40))
  await expect(page.getByRole('alert')).toContainText('not accepted by NetBox')
  await expectAccessible(page)
  await signIn(page, server.url, NETBOX_TOKEN)
  await page.getByRole('link', { name: 'SQL console' }).click()
  await expect(rows(page).first()).toBeVisible({ timeout: 120_000 })
  await page.getByRole('link', { name: 'New conversation' }).click()
  const displayRead = page.waitForRequest('**/displays/*')
  await ask(page, 'sql SELECT name FROM sites')
  const { count } = await (await fetch(`${NETBOX_URL}/api/dcim/sites/`, { headers: { Authorization: `Bearer ${NETBOX_TOKEN}` } })).json()
  await expect(page.locator('.total')).toHaveText(`${count} rows`)
  await expect(rows(page).first().getByRole('link')).toHaveAttribute('href', new RegExp(`^${address}/dcim/sites/\\d+/$`))
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).not.toMatch(/nbt_|sign_in/)

  const other = await browser.newPage()
  await signIn(other, page.url(), NETBOX_LIMITED_TOKEN)
  await expect(other.getByText('does not exist, or is not yours')).toBeVisible()
  await expect(other.getByText('No conversations yet')).toBeVisible()
  expect((await other.request.get((await displayRead).url())).status()).toBe(404)
  await other.getByRole('link', { name: 'New conversation' }).click()
  await ask(other, 'sql SELECT name FROM sites')
  await expect(other.locator('.total')).toHaveText('3 rows')
  await other.goto(`${server.url}/#/netbox/run/devices-by-site`)
  await expect(other.locator('.total')).toHaveText('3 rows')
  await button(other, 'Sign out').click()
  await expect(other.getByLabel('Your NetBox API token')).toBeVisible()
  await other.close()

  const stored = readdirSync(outputDir).filter((name) => name.startsWith('sessions.db')).map((name) => readFileSync(join(outputDir, name), 'latin1'))
  for (const token of [NETBOX_TOKEN, NETBOX_LIMITED_TOKEN]) expect((stored.join() + server.log()).includes(token.split('.')[1])).toBe(false)
})

test('a NetBox outage shows its cause, and can be retried', async ({ page, ferrule }) => {
  down = true
  await page.goto((await ferrule(['serve', 'netbox'], { NETBOX_URL: address, NETBOX_TOKEN })).url)
  await button(page, 'How many devices does each site have?').click()
  await expect(page.getByRole('alert')).toContainText('NetBox failed')
  down = false
  await button(page, 'Retry').click()
  await expect(page.locator('.facts')).toBeVisible({ timeout: 120_000 })

  down = true
  await ask(page, 'sql SELECT name FROM racks')
  await expect(page.getByRole('alert')).toContainText('NetBox failed')
  down = false
  await button(page, 'Retry').click()
  await expect(page.getByRole('figure')).toHaveCount(2)
})
