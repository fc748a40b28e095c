import AxeBuilder from '@axe-core/playwright'
import { test as base, expect } from '@playwright/test'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

async function start(program, args, options) {
  const child = spawn(join(process.env.FERRULE_TEST_BIN, program), args, options)
  let log = ''
  child.stderr.on('data', (data) => (log += data))
  const closed = once(child, 'close')
  const [line] = await Promise.race([once(child.stdout, 'data'), closed.then(() => Promise.reject(new Error(log)))])
  const stop = (signal = 'SIGKILL') => (child.kill(signal), closed)
  return { url: String(line).match(/http:\S+/)[0], log: () => log, stop }
}

export const test = base.extend({
  // ferrule(args, env) starts the binary in the test's own folder, with a clean environment and the fake API.
  ferrule: async ({ page }, use, { outputDir }) => {
    const problems = []
    page.on('pageerror', (error) => problems.push(error.message))
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()))
    page.on('request', (request) => /^http/.test(request.url()) && new URL(request.url()).hostname !== '127.0.0.1' && problems.push(request.url()))

    mkdirSync(outputDir, { recursive: true })
    const started = [await start('fakeapi', [], { env: {} })]
    await use(async (args, env = {}) => {
      env = { HOME: outputDir, FERRULE_HOME: outputDir, BACKEND_PORT: '0', ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: started[0].url, ...env }
      started.push(await start('ferrule', args, { cwd: outputDir, env }))
      return { ...started.at(-1), env }
    })
    await Promise.all(started.map((process) => process.stop()))
    expect(problems).toEqual([])
  },
})

export const button = (page, name) => page.getByRole('button', { name, exact: true })
export const lastTurn = (page) => page.getByRole('article').last()
export const rows = (page) => page.locator('tr.line')

export async function send(page, text) {
  const turns = await page.getByRole('article').count()
  await page.getByLabel('Message', { exact: true }).fill(text)
  await button(page, 'Ask').click()
  await expect(page.getByRole('article')).toHaveCount(turns + 1)
}

export async function ask(page, text) {
  await send(page, text)
  await expect(lastTurn(page).locator('.facts')).toBeVisible()
}

export async function downloaded(page, name) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, name).last().click()])
  return readFileSync(await download.path(), 'utf8')
}

export async function expectAccessible(page) {
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme })
    const axe = new AxeBuilder({ page }).setLegacyMode()
    const { violations } = await (colorScheme === 'dark' ? axe.withRules('color-contrast') : axe).analyze()
    const serious = violations.filter((v) => ['serious', 'critical'].includes(v.impact))
    expect(serious.map((v) => `${colorScheme} ${v.id}: ${v.nodes.map((node) => node.html).join(' ')}`)).toEqual([])
  }
}
