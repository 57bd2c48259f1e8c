GOLANGCI_LINT_VERSION := v2.15.0
RUFF_VERSION := 0.17.8
MYPY_VERSION := 2.5.0

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# Kafka listens on LAB_PORT + 92, and HDFS on LAB_PORT + 20.
LAB_PORT ?= 19000
# More flags for go test, such as TESTFLAGS=-v.
TESTFLAGS ?=

TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bucketsink-tools
GOLANGCI_LINT := $(TOOLS)/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
PYTHON_LINTERS := $(TOOLS)/ruff-$(RUFF_VERSION)-mypy-$(MYPY_VERSION)

CLUSTER_PACKAGES = $(sort $(dir $(shell grep -rl --include='*_test.go' '^func TestCluster' .)))
SHELL_SCRIPTS = .ci/run $(shell find . -name '*.sh' -not -path './.git/*')
PYTHON_SCRIPTS = $(shell find test -name '*.py')

.PHONY: help build demo test test-cluster lint lint-go lint-shell lint-python cluster-up cluster-down

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/bucketsink
	CGO_ENABLED=0 go build -trimpath -ldflags '-X main.version=$(VERSION)' -o bin/bucketsink ./cmd/bucketsink

demo: build ## Run the pipeline on an embedded broker and a local directory
	bin/bucketsink demo

test: ## Run the tests that need only Go
	go test -race $(TESTFLAGS) ./...

test-cluster: ## Run the tests against real servers (needs Java 17, Maven, MIT Kerberos and Python)
	go test -tags cluster -run '^TestCluster' -p 1 -count 1 -timeout 60m $(TESTFLAGS) $(CLUSTER_PACKAGES)

lint: lint-go lint-shell lint-python ## Lint the Go, shell and Python code

lint-go: $(GOLANGCI_LINT)
	go vet -tags cluster ./...
	$(GOLANGCI_LINT) run --allow-parallel-runners ./...

lint-shell:
	shellcheck $(SHELL_SCRIPTS)

# mypy takes the types of Spark and DuckDB from the environment that the tests run in.
lint-python: $(PYTHON_LINTERS)/bin/mypy
	$(PYTHON_LINTERS)/bin/ruff check --no-cache $(PYTHON_SCRIPTS)
	$(PYTHON_LINTERS)/bin/ruff format --no-cache --check $(PYTHON_SCRIPTS)
	python=$$(go run ./test/lab/cmd/cluster python) && \
		$(PYTHON_LINTERS)/bin/mypy --strict --cache-dir $(PYTHON_LINTERS)/cache --python-executable "$$python" $(PYTHON_SCRIPTS)

cluster-up: ## Leave a real Kafka and HDFS running on loopback (needs Java 17 and Maven)
	@go build -o bin/cluster ./test/lab/cmd/cluster
	@LAB_PORT=$(LAB_PORT) bin/cluster up

cluster-down: ## Stop them and delete their data
	@LAB_PORT=$(LAB_PORT) go run ./test/lab/cmd/cluster down

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(PYTHON_LINTERS)/bin/mypy:
	python3 -m venv $(PYTHON_LINTERS)
	$(PYTHON_LINTERS)/bin/pip install --quiet ruff==$(RUFF_VERSION) mypy==$(MYPY_VERSION)
