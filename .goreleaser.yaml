version: 2
project_name: ferrule

builds:
  - main: ./cmd/ferrule
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    # gRPC's debug pages use html/template, which stops the linker from dropping unused methods.
    tags: [grpcnotrace]
    ldflags: ["-s -w -X github.com/ferrule/ferrule/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, docs]

nfpms:
  - formats: [deb]
    description: Claude agents in one binary, and exact answers about a NetBox network
    maintainer: The Ferrule authors <maintainers@users.noreply.ferrule.example>
    license: MIT
    section: net
    dependencies: [ca-certificates]
    contents:
      - src: packaging/ferrule.service
        dst: /usr/lib/systemd/system/ferrule.service
      - src: packaging/ferrule.env
        dst: /etc/ferrule/ferrule.env
        type: config|noreplace
        file_info: {mode: 0600}
      - src: LICENSE
        dst: /usr/share/doc/ferrule/copyright
    scripts:
      postinstall: packaging/postinstall.sh
      preremove: packaging/preremove.sh

checksum:
  name_template: checksums.txt

# There is nowhere to publish to yet: a release is the files in dist.
release:
  disable: true
changelog:
  disable: true
