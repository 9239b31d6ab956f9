# The shipper against the real OpenTelemetry Collector, and against Pyroscope's own handler. They
# are built from Go modules, which takes Go 1.26 and some minutes, so `make test` leaves them out.

COLLECTOR_BUILDER := go.opentelemetry.io/collector/cmd/builder@v0.165.0
OUTAGE_SECONDS := 600

.PHONY: test-collector lint-collector

build/collector/otelcol: tests/collector/collector.yaml
	$(call say,GO,$@)go run $(COLLECTOR_BUILDER) --config $< && touch $@

build/pyroscope-handler: $(wildcard tests/collector/pyroscope/*)
	$(call say,GO,$@)cd $(<D) && go build -o $(CURDIR)/$@ .

test-collector: install-test-packages
	@$(MAKE) $(JOBS) all $(VENV)/installed build/collector/otelcol build/pyroscope-handler
	OUTAGE_SECONDS=$(OUTAGE_SECONDS) $(PYTEST) -k '$(ONLY)' tests/collector

lint: lint-collector

lint-collector:
	cd tests/collector/pyroscope && test -z "$$(gofmt -l .)"
ifeq ($(filter go1.19%,$(shell go env GOVERSION 2>/dev/null)),)
	cd tests/collector/pyroscope && go vet .
else
	@echo "Not vetting tests/collector/pyroscope, whose modules need a later Go than Debian's."
endif
