import { defineConfig } from '@playwright/test'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

const onPath = (process.env.PATH ?? '').split(delimiter).map((dir) => join(dir, 'chromium')).find(existsSync)

export default defineConfig({
  testDir: 'tests',
  globalSetup: './tests/build.ts',
  projects: [{ name: 'tests' }, { name: 'screenshots', testMatch: 'screenshots.ts' }],
  workers: 2,
  timeout: 60_000,
  expect: { timeout: 20_000 },
  reporter: 'list',
  use: {
    viewport: { width: 1280, height: 800 },
    launchOptions: { executablePath: process.env.CHROMIUM ?? onPath, args: ['--disable-gpu', '--disable-quic'] },
  },
})
