BINARY    := terraform-provider-lbfrontend
NAMESPACE := $(shell cat registry-namespace)
PLATFORM   = $(shell go env GOOS)_$(shell go env GOARCH)

# Settings for the command line, as in: make test CLI=tofu
VERSION    := $(shell awk '$$1 == "\043\043" { print $$2; exit }' CHANGELOG.md)
PLUGINS    := $(HOME)/.terraform.d/plugins
CLI        := terraform
CONTROLLER := azure
WITH       :=
AREA       :=
CHAPTERS   :=
TESTFLAGS  :=
GROUP      :=
SUBNETS    :=
SUBNETWORK :=

# Each real controller has a module of its own.
CONTROLLERS := $(patsubst %/go.mod,%,$(wildcard internal/testbed/controllers/*/go.mod))
MODULES     := . $(CONTROLLERS)

# The packages share their API servers. Stories wait a lot, so more of them run than there are processors. make lint vets.
AT_ONCE       = -p=$(shell expr $$(getconf _NPROCESSORS_ONLN) + 1) -parallel=3
GO_TEST       = .tools/bin/tool lend go test -count=1 -timeout=40m -vet=off $(AT_ONCE) $(TESTFLAGS)
AREA_PACKAGES = $(patsubst %,./%/...,$(wildcard internal/$(AREA) internal/acceptance/$(AREA)))

# The stories in which OpenTofu could differ from Terraform, by parts of their names.
TOFU_STORIES := Import MovedFrom MovingFrom SavedStates TerraformFirst ControllerFirst OneDestroy ServiceFrontendWaits \
	BoundServicesComeAndGo ALentLoadBalancer ServiceFrontendsOfThe StuckAddress AWSOrphans AzureGateWaits AChartSets GroupsFirst

export LBFRONTEND_TEST_CLI := $(CLI)
export CHECKPOINT_DISABLE  := 1

.DEFAULT_GOAL := help
.PHONY: help build install test test-tofu lint demo sandbox docs docs-check messages compat release-check contract-azure contract-aws contract-gcp clean FORCE

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build the provider into bin/
	@echo "Building $(BINARY) $(VERSION). The first build takes a few minutes."
	@go build -ldflags '-X main.version=$(VERSION)' -o bin/$(BINARY)$(shell go env GOEXE) .

install: build ## Install the provider where terraform and tofu find it
	@set -e; for host in registry.terraform.io registry.opentofu.org; do \
		dir="$(PLUGINS)/$$host/$(NAMESPACE)/lbfrontend/$(VERSION)/$(PLATFORM)"; \
		file=$(BINARY)_v$(VERSION)$(shell go env GOEXE); \
		mkdir -p "$$dir"; \
		rm -f "$$dir/$$file"; \
		cp bin/$(BINARY)$(shell go env GOEXE) "$$dir/$$file"; \
		echo "Installed $$dir/$$file"; \
	done
	@echo 'Use it with source = "$(NAMESPACE)/lbfrontend". After a reinstall, remove its entry from .terraform.lock.hcl.'

demo: .tools/bin/demo ## Tell the provider's story on a local testbed; CHAPTERS="azure aws" picks parts
	@$< $(CHAPTERS)

sandbox: .tools/bin/sandbox ## Leave the testbed up for your own configuration; CONTROLLER=azure, aks, aks-own-egress, aws, gcp, gke or metallb; WITH="green gateways"
	@$< -link .tools/sandbox.sh $(addprefix -,$(WITH)) $(CONTROLLER)

test: .tools/bin/tool ## Run every test; AREA=azure picks one area, and CLI=tofu runs every story on OpenTofu
	@$< prepare
ifneq ($(AREA),)
	@test -n '$(AREA_PACKAGES)' || { echo 'AREA must be a folder of internal/ or of internal/acceptance/.'; exit 1; }
	@$(GO_TEST) $(AREA_PACKAGES)
else ifeq ($(CLI),terraform)
	@echo "Running every test. This takes several minutes."
	@$(GO_TEST) ./...
	@set -e; for module in $(CONTROLLERS); do go -C $$module test -count=1 -vet=off $(TESTFLAGS) ./...; done
else
	@echo "Running the stories on $(CLI). This takes several minutes."
	@$(GO_TEST) ./internal/acceptance/...
endif

test-tofu: ## Run the stories of life cycle, import and moved on OpenTofu
	@$(MAKE) --no-print-directory test CLI=tofu TESTFLAGS='-run "$(subst $(eval) ,|,$(TOFU_STORIES))" $(TESTFLAGS)'

lint: .tools/bin/tool ## Check formatting, and run go vet, golangci-lint and actionlint
	@echo "gofmt"
	@unformatted=$$(gofmt -l main.go internal) && test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	@set -e; linter=$$($< path golangci-lint); for module in $(MODULES); do \
		echo "go vet and golangci-lint in $$module"; \
		go -C $$module vet -tags release ./...; \
		(cd $$module && "$$linter" run --config "$(CURDIR)/.golangci.yml" --build-tags release ./...); \
	done
	@echo "actionlint"
	@linter=$$($< path actionlint) && "$$linter" .github/workflows/*.yml

docs: .tools/bin/docs ## Generate docs/ from the schema, templates/ and examples/
	@$<

docs-check: .tools/bin/docs ## Fail if docs/ is stale or invalid, a page has a hard word, or an example does not validate
	@$< -check

messages: ## Write every diagnostic into contributing/diagnostics.txt, and check its wording
	@go test -count=1 ./internal/testbed/messages -update

compat: ## Record this version's schema and a state of every resource, which later versions must load
	@! git show-ref --quiet --tags v$(VERSION) || { echo '$(VERSION) is released: start a new section in CHANGELOG.md'; exit 1; }
	@go test -count=1 ./internal/acceptance/compat -run 'TestTheSchemaOnlyGrows|TestEverything' -failfast -record '$(VERSION)'

release-check: .tools/bin/tool ## Link every platform; sign, inspect and install the release for this one
	@$< path goreleaser terraform tofu >/dev/null
	@$< prepare
	@test -d internal/acceptance/compat/testdata/saved/$(VERSION) || { echo 'No state is saved for $(VERSION): run make compat'; exit 1; }
	@go test -count=1 ./internal/acceptance/compat -run TestTheSchemaOnlyGrows -complete
	@echo "Building a release. Its flags differ from the tests', so the first build takes several minutes."
	@go test -count=1 -timeout=80m -tags release -v ./internal/acceptance/release

contract-azure: ## Check the stand-in's assumptions on real Azure, at a small cost; GROUP=resource group ID
	@test -n '$(GROUP)' || { echo 'Set GROUP to the ID of a resource group; see contributing/testing.md'; exit 1; }
	@go test -count=1 -timeout=0 -v -run '^TestAzure' ./internal/acceptance/contract -azure-group '$(GROUP)'

contract-aws: ## The same on real AWS; SUBNETS=three subnet IDs
	@test -n '$(SUBNETS)' || { echo 'Set SUBNETS to three subnet IDs; see contributing/testing.md'; exit 1; }
	@go test -count=1 -timeout=0 -v -run '^TestAWS' ./internal/acceptance/contract -aws-subnets '$(SUBNETS)'

contract-gcp: ## The same on real Google Cloud; SUBNETWORK=projects/P/regions/R/subnetworks/S
	@test -n '$(SUBNETWORK)' || { echo 'Set SUBNETWORK to the ID of a subnetwork; see contributing/testing.md'; exit 1; }
	@go test -count=1 -timeout=0 -v -run '^TestGCP' ./internal/acceptance/contract -gcp-subnetwork '$(SUBNETWORK)'

clean: ## Remove what was built and installed inside the checkout
	rm -rf bin dist .tools

.tools/bin/%: FORCE
	@test -e $@ || echo "Compiling the testbed's $* command. The first build takes a few minutes." >&2
	@go build -ldflags '-s -w' -o $@ ./internal/testbed/cmd/$*

-include make/*.mk
