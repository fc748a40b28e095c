import { expect } from '@playwright/test'
import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { ask, button, downloaded, expectAccessible, test } from './fixtures'

const agent = (answer) => `name: helper
model: {provider: anthropic, name: haiku}
instructions: {inline: Help.}
tools: [{name: netbox, type: netbox, sample: true}]
test_cases:
  - {name: Counts devices, input: sql SELECT count(*) FROM devices, expected_rows: [294]}
  - {name: Names the rack, input: "say ${answer}", ground_truth: R12, evaluations: [{metric: equality}]}
`

function writeAgent(dir, answer) {
  mkdirSync(dir, { recursive: true })
  writeFileSync(join(dir, 'agent.yaml'), agent(answer))
}

test('runs are charted, opened and compared', async ({ page, ferrule }, { outputDir }) => {
  writeAgent(outputDir, 'R12')
  const { url, env } = await ferrule(['test', 'view', '--port', '0', '--no-browser'])
  const run = () => spawnSync(join(process.env.FERRULE_TEST_BIN, 'ferrule'), ['test'], { cwd: outputDir, env }).status
  await page.goto(url)
  await expect(page.getByText('There are no runs yet')).toBeVisible()

  expect(run()).toBe(0)
  writeAgent(outputDir, '<img src=x onerror=alert(1)>')
  expect(run()).toBe(1)
  await page.reload()
  await expect(page.getByRole('figure', { name: 'Pass rate' }).locator('circle')).toHaveCount(2)
  await expect(page.getByRole('figure', { name: 'Cost of a run' }).locator('circle')).toHaveCount(2)
  await expectAccessible(page)
  await page.screenshot({ path: join(outputDir, 'list.png') })

  await page.getByRole('row', { name: '50%' }).getByRole('link').click()
  await page.getByText('Counts devices').click()
  await page.getByText('netbox_sql').click()
  await expect(page.getByRole('article')).toContainText('294')

  await page.getByRole('link', { name: 'All runs' }).click()
  for (const rate of ['50%', '100%']) await page.getByRole('row', { name: rate }).getByRole('checkbox').check()
  await button(page, 'Compare').click()
  await expect(page.getByRole('status')).toContainText('1 case regressed')
  await page.getByLabel('Only cases that changed').check()
  await expect(page.getByText('Counts devices')).toBeHidden()
  await page.getByText('Names the rack').click()
  await expect(page.getByRole('article').last()).toContainText('got "<img src=x onerror=alert(1)>", want "R12"')
  await expect(page.locator('article img')).toHaveCount(0)
  await expectAccessible(page)
  await page.screenshot({ path: join(outputDir, 'compare.png') })

  await page.goto(`${url}/#/runs/gone`)
  await expect(page.getByRole('alert')).toContainText('no such run')
})

test('a conversation is saved as a test case', async ({ page, ferrule }, { outputDir }) => {
  writeAgent(outputDir, 'R12')
  await page.goto((await ferrule(['serve'])).url)
  await ask(page, 'sql SELECT count(*) FROM sites')
  const saved = await downloaded(page, 'Save as test')
  expect(saved).toContain('- input: "sql SELECT count(*) FROM sites"')
  expect(saved).toContain('expected_tools: [netbox_sql]')
})
