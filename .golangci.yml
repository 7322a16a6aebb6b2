version: "2"
run:
  build-tags: [acceptance]
linters:
  default: standard
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
