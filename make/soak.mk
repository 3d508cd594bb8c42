# Settings for the command line, as in: make soak SEED=7 WRITES=200
SEED      := 1
WRITES    := 1000
APPLIES   := 5000
LIMIT     := 60m
FUZZTIME  := 10s
WORKLOADS :=
RUNS      := 5

.PHONY: soak soak-edits soak-mutants race fuzz bench

soak: .tools/bin/tool ## Soak each cloud under faults, cut an apply at each write, fail each read, and draw edits; SEED=1 WRITES=1000 LIMIT=60m
	@$< prepare
	@echo "Soaking until the provider has sent $(WRITES) writes to each cloud, for at most $(LIMIT)."
	@go test -count=1 -timeout=0 -parallel=3 -v -run '^TestSoak' ./internal/acceptance/soak -args -seed=$(SEED) -writes=$(WRITES) -limit=$(LIMIT)
	@echo "Killing the provider, and interrupting the CLI, at each write of each resource."
	@go test -count=1 -timeout=40m -v -run '^TestAnApplyCut' ./internal/acceptance/soak -args -every-write
	@echo "Failing each read before a removal in every way."
	@go test -count=1 -timeout=40m ./internal/acceptance/failedreads -args -every-fault
	@$(MAKE) --no-print-directory soak-edits

soak-edits: .tools/bin/tool ## Apply drawn edits to every resource; SEED=1 APPLIES=5000
	@$< prepare
	@echo "Drawing edits until $(APPLIES) applies are made."
	@go test -count=1 -timeout=0 -parallel=8 -v ./internal/acceptance/edits -args -rapid.seed=$(SEED) -rapid.shrinktime=5m -applies=$(APPLIES)

soak-mutants: .tools/bin/mutants ## Show that the soak goes red without If-Match and without the guard
	@$< -seed=$(SEED) -writes=$(WRITES) -limit=$(LIMIT)

race: ## Run the race detector on the shared reads, the waits and the Azure writer
	@echo "Running the race detector. It needs a C compiler, and the first build takes several minutes."
	@go test -race -count=1 ./internal/snapshot ./internal/wait ./internal/siblings ./internal/azure

fuzz: ## Run every fuzz test for FUZZTIME=10s; make test runs only their seeds
	@set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' internal | sort); do \
		for name in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' $$file); do \
			echo "$$name in $$(dirname $$file)"; \
			go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) ./$$(dirname $$file); \
		done; \
	done

bench: .tools/bin/bench ## Measure requests, time and memory beside azurerm, aws, google and kubernetes; WORKLOADS="azure aws"
	@$< -runs $(RUNS) $(WORKLOADS)
