VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
BINARY ?= bin/nodediag
DIST ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
IMAGE ?= localhost/nodediag:dev
IMAGE_BUILDER ?= $(if $(shell command -v buildah),buildah,docker)
# Debian 12's buildah does not set this itself for a FROM line.
BUILD_PLATFORM = linux/$(subst x86_64,amd64,$(subst aarch64,arm64,$(shell uname -m)))
FUZZTIME ?= 5m
SOAKTIME ?= 30m
LAB_TOOLS ?= /tmp/nodediag-lab-tools
export LAB_TOOLS

# The race detector needs a C compiler, and the second journal reader libsystemd's headers too.
HAVE_CGO = $(filter 1,$(shell go env CGO_ENABLED))
RACE ?= $(if $(HAVE_CGO),-race)
TAGS ?= $(if $(and $(HAVE_CGO),$(wildcard /usr/include/systemd/sd-journal.h)),sdjournal)

.PHONY: build test lint generate demo dist image e2e soak fuzz bench help

build: ## Build the static binary, bin/nodediag
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o '$(BINARY)' ./cmd/nodediag

test: ## Run the tests; those that lack a tool or root skip
	go test $(RACE) -tags '$(TAGS)' -parallel 8 -timeout 20m ./...

lint: ## Check formatting, Go and shell (needs golangci-lint, shellcheck and libsystemd's headers)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	golangci-lint run
	shellcheck -x -P SCRIPTDIR .ci/run packaging/dist test/fuzz test/lab/lab test/lab/apt-install test/lab/lib/*.sh

generate: ## Rewrite the alert rules and docs/problems.md from the catalogue
	go run ./manifests/rulegen $(if $(RUNBOOK_BASE),-runbook-base '$(RUNBOOK_BASE)')
	go run ./cmd/nodediag explain --output markdown >docs/problems.md.new || { rm docs/problems.md.new; exit 1; }
	mv docs/problems.md.new docs/problems.md

demo: ## Cause real faults in a scratch directory and show what the agent says
	@go run ./test/demo

dist: ## Write release archives, with SBOMs, licence notices and checksums, to dist/
	packaging/dist '$(VERSION)' '$(DIST)' $(PLATFORMS)

image: ## Build the container image, named IMAGE
	$(IMAGE_BUILDER) build --build-arg VERSION='$(VERSION)' --build-arg BUILDPLATFORM=$(BUILD_PLATFORM) \
		$(if $(BUILDER_IMAGE),--build-arg BUILDER_IMAGE='$(BUILDER_IMAGE)') $(IMAGE_FLAGS) -t '$(IMAGE)' .

e2e: ## Run the end-to-end tests on real nodes (root); E2E_FLAGS='-run REGEXP' selects some
	test/lab/lab install
	go test -tags e2e -count 1 -parallel 2 -timeout 3h -v ./test/e2e $(E2E_FLAGS)

soak: ## Cause faults in rotation on a real node for SOAKTIME, and look for leaks (root)
	test/lab/lab install
	go test -tags e2e -count 1 -timeout 0 -v -run TestSoak ./test/e2e -soak $(SOAKTIME) $(E2E_FLAGS)

fuzz: ## Run every fuzz target for FUZZTIME
	test/fuzz $(FUZZTIME)

bench: ## Measure speed and memory against their budgets (root)
	go test -v -run '^$$' -bench . -benchtime 1x -timeout 1h ./test/bench $(BENCH_FLAGS)

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / {printf "%-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)
