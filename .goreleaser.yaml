version: 2
project_name: flymem

before:
  hooks:
    # The archives carry the licences of the modules that the program is built from.
    - go mod vendor -o _modules

builds:
  - main: ./cmd/flymem
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # The program reads its version from the build information, where Go puts the tag.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - LICENSE
      - docs
      - src: _modules/**/{LICEN[CS]E,NOTICE,COPYING}*
        dst: licences

changelog:
  disable: true
