SHELL := bash
MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help up down demo operator lint generate unit state-machine cluster-test long-test kueue-test test test-tools chaos bench

# Lets Python cache its bytecode. Otherwise each `podium` command in the tests compiles its libraries again.
unexport PYTHONDONTWRITEBYTECODE

test cluster-test long-test chaos: export NODES ?= 3
bench: export NODES ?= $(if $(filter scale-out,$(or $(ONLY),scale-out)),3,1)

PARALLEL_TESTS := source .local/env && pytest tests/cluster -n 4 -m "not serial and not long"
SERIAL_TESTS := source .local/env && pytest tests/cluster -m "serial and not long"

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

up: ## Start a throwaway cluster with Podium on it, or roll out a code change (NODES=3 for three nodes; HELM_ARGS go to Helm)
	@hack/install up
	@hack/deploy $(HELM_ARGS)

down: ## Remove the cluster
	@hack/cluster down
	@rm -f .local/env

demo: up ## Score three models in examples/learning-curve and print the leaderboard
	@hack/demo

operator: ## After `make up`, run the checkout's operator in place of the cluster's (KOPF_ARGS=--verbose logs decisions)
	@hack/operator $(KOPF_ARGS)

lint: ## Run ruff, mypy, import-linter, shellcheck and helm lint
	@hack/install lint
	@hack/lint

generate: ## Rewrite the files that are generated from the API models
	@hack/install venv
	.venv/bin/python -m podium.api.generate .

unit: ## Run the tests that need no cluster
	@hack/install unit
	eval "$$(hack/cluster path)" && pytest tests/unit -n 2

state-machine: ## Run the operator through 1,000 new histories of faults, without a cluster (SEED=n repeats a run)
	@hack/install venv
	@seed=$(or $(SEED),$$RANDOM$$RANDOM); echo "SEED=$$seed"; \
	  PYTHONHASHSEED=0 .venv/bin/pytest tests/unit/controller/test_state_machine.py --hypothesis-profile fresh --hypothesis-seed $$seed

cluster-test: test-tools up ## Run the tests that need the cluster
	$(PARALLEL_TESTS)
	$(SERIAL_TESTS)

long-test: test-tools up ## Run the cluster tests that `make test` has no time for
	source .local/env && pytest tests/cluster -m long

kueue-test: up ## Run the tests that need Kueue, which you have installed on the cluster
	source .local/env && pytest tests/kueue

chaos: up ## Score 200 fan-out Submissions while nodes, pods and the operator are killed (SEED=1; STANDBY=2 adds standby pods)
	source .local/env && python -m tests.cluster.chaos --seed $(or $(SEED),1) --standby $(or $(STANDBY),0)

bench: up ## Measure Podium beside bare Kubernetes (ONLY="fan-out stored" picks some)
	source .local/env && python -m tests.bench $(if $(ONLY),--only $(ONLY))

test: test-tools ## Run lint, unit and cluster-test
	@# Starting the cluster and the serial tests are mostly waiting, so lint and the unit tests run meanwhile.
	@$(MAKE) up & starting=$$!; nice $(MAKE) lint; checked=$$?; wait $$starting && exit $$checked
	$(PARALLEL_TESTS)
	@nice $(MAKE) unit >.local/unit.log 2>&1 & unit=$$!; $(SERIAL_TESTS); serial=$$?; \
	  wait $$unit; checked=$$?; cat .local/unit.log; exit $$((serial || checked))

test-tools:
	@hack/install test
