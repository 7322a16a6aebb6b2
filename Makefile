# The vector kernels need Go 1.27's simd package; the go command fetches that
# toolchain itself. simd=+ keeps wide vectors on CPUs without VPCLMULQDQ.
# Without cgo the program starts sooner, and under "ulimit -v".
VECTOR := GOTOOLCHAIN=go1.27.3 GOEXPERIMENT=simd CGO_ENABLED=0
LINKFLAGS := -X=runtime.godebugDefault=simd=+
BUILDFLAGS := -trimpath -buildvcs=auto -ldflags=$(LINKFLAGS)
LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build install demo test test-plain test-race test-arm64 fuzz acceptance bench lint release

# Tests and benchmarks keep their runs out of the user's store.
test test-plain test-race test-arm64 acceptance bench: export BRINK_CACHE = $(CURDIR)/bin/cache

build:
	$(VECTOR) go build $(BUILDFLAGS) -o bin/brink ./cmd/brink

install:
	$(VECTOR) go install $(BUILDFLAGS) ./cmd/brink

demo: build
	bin/brink analyse mark0 --set theta=2.5 --set rho_star=0.01 --time 1m --out brink-out/demo

test:
	$(VECTOR) go test ./...
	@for program in python3 Rscript julia chromium gfortran slurmctld; do \
		command -v $$program >/dev/null || echo "Skipped the tests that need $$program."; done

# The one-lane build, which a plain "go install" gives.
test-plain:
	go test ./...

# The arm64 vector build, under Debian's qemu-user. Emulated vectors are slow, so it
# takes the packages with kernels and a few more, without Mark-0's longest runs.
ARM64_PACKAGES = ./internal/dense ./model/mark0 ./model/trader ./model/dsge ./surrogate ./manifold ./continuation ./runner ./store
test-arm64:
	$(VECTOR) GOARCH=arm64 go test -trimpath -exec qemu-aarch64 -timeout 0 -skip 'RulesNameThePhases|AgreesWithTheAuthors' $(ARM64_PACKAGES)

# Real Mesa, Julia and goreleaser, for the long checks. Without micromamba those are skipped.
CONDA := $(if $(shell command -v micromamba),bin/mesa/bin/python bin/julia/bin/julia bin/goreleaser/bin/goreleaser)
acceptance bench: export MESA_PYTHON ?= $(CURDIR)/bin/mesa/bin/python
acceptance release: export PATH := $(PATH):$(CURDIR)/bin/julia/bin:$(CURDIR)/bin/goreleaser/bin

bin/mesa/bin/python:
	micromamba create -y -q -p $(CURDIR)/bin/mesa -c conda-forge mesa=3.3 networkx

bin/julia/bin/julia:
	micromamba create -y -q -p $(CURDIR)/bin/julia -c conda-forge julia

bin/goreleaser/bin/goreleaser:
	micromamba create -y -q -p $(CURDIR)/bin/goreleaser -c conda-forge goreleaser

acceptance: $(CONDA)
	$(VECTOR) go test -tags acceptance -run '^TestAcceptance' -count 1 -p 1 -timeout 0 -v ./...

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

# Archives in dist/: of the tag at HEAD, or else a snapshot. Nothing is uploaded.
release: build $(if $(shell command -v goreleaser),,$(filter %goreleaser,$(CONDA)))
	$(VECTOR) go test -count 1 ./internal/notices
	mkdir -p bin/completions
	bin/brink completion bash >bin/completions/brink.bash
	bin/brink completion zsh >bin/completions/_brink
	bin/brink completion fish >bin/completions/brink.fish
	bin/brink completion powershell >bin/completions/brink.ps1
	$(VECTOR) LINKFLAGS=$(LINKFLAGS) goreleaser release --clean $(if $(shell git tag --points-at HEAD),,--snapshot)

# The race detector, which needs a C compiler, over the code with goroutines or raw pointers.
test-race:
	$(VECTOR) CGO_ENABLED=1 go test -race -skip Browser ./runner ./store ./model/external ./model/dsge ./internal/dense ./cmd/brink

# Each reader of users' or stored bytes, in turn.
FUZZ_TIME = 10m
FUZZ_PACKAGES = ./table ./study ./store ./model/external ./model/dsge ./model/dsge/internal/macro ./surrogate
fuzz:
	for package in $(FUZZ_PACKAGES); do \
		$(VECTOR) go test -run '^$$' -fuzz . -fuzztime $(FUZZ_TIME) -fuzzminimizetime 1s $$package || exit; done
