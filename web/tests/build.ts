import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

// Builds the real binary and the fake API once for all tests.
export default function build() {
  const dir = (process.env.FERRULE_TEST_BIN = mkdtempSync(join(tmpdir(), 'ferrule-web-')))
  execFileSync('go', ['build', '-o', dir, '../cmd/ferrule', '../internal/fakeapi'], { stdio: 'inherit' })
  return () => rmSync(dir, { recursive: true })
}
