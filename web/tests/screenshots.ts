import { expect } from '@playwright/test'
import { ask, button, rows, test } from './fixtures'

test.use({ viewport: { width: 1360, height: 940 }, deviceScaleFactor: 1.5 })

test('docs/images', async ({ page, ferrule }) => {
  const shoot = async (name) => {
    await page.mouse.move(0, 0)
    await page.screenshot({ path: `../docs/images/${name}.png` })
  }
  await page.goto((await ferrule(['demo'])).url)
  await expect(page.getByLabel('Message', { exact: true })).toBeVisible()
  await shoot('welcome')
  await button(page, 'How many devices does each site have?').click()
  await button(page, 'Chart').click()
  await expect(page.locator('.facts')).toBeVisible()
  await shoot('chat')

  await ask(page, 'call netbox_draw {"site": "Ashburn"}')
  await expect(page.locator('.graph svg')).toBeVisible()
  await page.setViewportSize({ width: 1360, height: 1300 })
  await page.mouse.move(0, 0)
  await page.getByRole('figure', { name: 'Topology of Ashburn' }).screenshot({ path: '../docs/images/topology.png' })
  await page.setViewportSize({ width: 1360, height: 940 })

  await page.emulateMedia({ colorScheme: 'dark' })
  await page.getByRole('link', { name: 'SQL console' }).click()
  await page.getByLabel('Find in tables').fill('device')
  await button(page, 'devices').click()
  await expect(rows(page).first()).toBeVisible()
  await shoot('console')
})
