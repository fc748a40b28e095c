version: "2"

run:
  build-tags: [real]

linters:
  enable:
    - bodyclose
    - errorlint
    - gocritic
    - gosec
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    gosec:
      excludes:
        # Opening the files and running the programs that its user names is
        # the product's job. What a model may touch is the permission package's.
        - G204
        - G304
        - G702
        - G703
        - G104 # errcheck reports the same, with better exceptions
    nolintlint:
      allow-unused: true
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ferrule/ferrule]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
