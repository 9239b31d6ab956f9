# Bundles the page into the program. `make WEB=0` leaves it out, and needs no Node.

WEB ?= 1
PAGE := build/web
PAGE_OBJECT := $(BUILD)/user/serve/page.o

node_modules/.package-lock.json: package-lock.json | check-packages
	$(call say,NPM,$<)npm ci --silent --no-audit --no-fund

$(PAGE)/main.js: $(wildcard user/web/*.ts user/web/*/*.ts user/web/*/*.css) user/view/flame/label.js \
		node_modules/.package-lock.json
	$(call say,PAGE,$@)node_modules/.bin/esbuild user/web/main.ts --bundle --minify --target=es2022 \
		--log-level=warning --outdir=$(PAGE) \
		--banner:js="/* Includes uPlot. $$(cat node_modules/uplot/LICENSE) */"

# Its name changes with WEB, so that the object is made again.
$(BUILD)/web-is-$(WEB):
	@mkdir -p $(@D) && rm -f $(BUILD)/web-is-* && touch $@

$(PAGE_OBJECT): $(BUILD)/web-is-$(WEB)
ifneq ($(WEB),0)
$(PAGE_OBJECT): $(PAGE)/main.js user/web/index.html user/web/icon.svg
$(PAGE_OBJECT): private LANGUAGE += -DPAGE_FOLDER='"$(PAGE)"'
endif
