# The vector kernels need Go 1.27's simd package; the go command fetches that
# toolchain itself. simd=+ keeps wide vectors on CPUs without VPCLMULQDQ.
VECTOR := GOTOOLCHAIN=go1.27.3 GOEXPERIMENT=simd
BUILDFLAGS := -trimpath -buildvcs=auto -ldflags=-X=runtime.godebugDefault=simd=+
LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build install demo test test-plain acceptance bench lint

# Tests and benchmarks keep their runs out of the user's store.
test test-plain acceptance bench: export BRINK_CACHE = $(CURDIR)/bin/cache

build:
	$(VECTOR) go build $(BUILDFLAGS) -o bin/brink ./cmd/brink

install:
	$(VECTOR) go install $(BUILDFLAGS) ./cmd/brink

demo: build
	bin/brink explore mark0 --set theta=1 --set rho_star=0.03 --within 0.4 --out brink-out/demo

test:
	$(VECTOR) go test ./...

# The one-lane build, which a plain "go install" gives.
test-plain:
	go test ./...

# Real Mesa and Julia, for the long checks. Without micromamba those are skipped.
CONDA := $(if $(shell command -v micromamba),bin/mesa/bin/python bin/julia/bin/julia)
acceptance bench: export MESA_PYTHON ?= $(CURDIR)/bin/mesa/bin/python
acceptance: export PATH := $(PATH):$(CURDIR)/bin/julia/bin

bin/mesa/bin/python:
	micromamba create -y -q -p $(CURDIR)/bin/mesa -c conda-forge mesa=3.3 networkx

bin/julia/bin/julia:
	micromamba create -y -q -p $(CURDIR)/bin/julia -c conda-forge julia

acceptance: $(CONDA)
	$(VECTOR) go test -tags acceptance -run '^TestAcceptance' -p 1 -timeout 0 -v ./...

bench:
	$(VECTOR) go test -run '^$$' -bench . -p 1 -timeout 0 ./...

bin/golangci-lint:
	GOTOOLCHAIN=go1.27.3 GOBIN=$(CURDIR)/bin go install $(LINTER)

lint: bin/golangci-lint
	$(VECTOR) bin/golangci-lint run
	go vet -tags acceptance ./...
	GOOS=darwin go vet ./internal/proc
	GOOS=windows go vet ./internal/proc
	flake8 $(shell git ls-files '*.py')
	mypy --strict --cache-dir bin/mypy adapters/python adapters/command
