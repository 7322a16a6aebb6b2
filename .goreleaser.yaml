# "make release" runs this, with the vector toolchain and the linker flags in its environment.
version: 2
project_name: brink

builds:
  - main: ./cmd/brink
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w {{.Env.LINKFLAGS}} -X=main.release=v{{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - wrap_in_directory: true
    name_template: "brink_{{.Version}}_{{.Os}}_{{.Arch}}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - CITATION.cff
      - LICENSE
      - THIRD_PARTY_LICENSES.txt
      - docs
      - src: bin/completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
